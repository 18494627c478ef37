#!/usr/bin/env bash
# Writes warpkit.h, with cbindgen 0.29 (`cargo install cbindgen`).
#
# With --check, it only tells whether the header is current. That needs no cbindgen: the header's
# last line has a checksum of the lines above it, and of the files that they were made from.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/../crates/warpkit-c"
header=include/warpkit.h

stamp() {
    echo "// Made by scripts/c_header.sh, from sources with the checksum $(cat - cbindgen.toml src/*.rs | cksum)."
}

if [[ ${1-} != --check ]]; then
    text=$(cbindgen --config cbindgen.toml src/lib.rs)
    { echo "$text"; stamp <<<"$text"; } >"$header"
elif [[ $(sed '$d' "$header" | stamp) != "$(tail -n 1 "$header")" ]]; then
    echo "$header is out of date: run scripts/c_header.sh" >&2
    exit 1
fi
