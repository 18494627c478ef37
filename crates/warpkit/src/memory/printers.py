"""gdb pretty-printers for Buffer, Slice, SliceMut and Scalar, which show what Debug does.

They never call into the program, and never read a GPU's memory.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import gdb

# The items shown at each end of a longer slice.
EDGE = 4
# A value with no layout of its own has this many bytes for each of its numbers.
SLOT = 8


def is_option(ty: gdb.Type) -> bool:
    return (ty.name or "").startswith("core::option::Option<")


def payload_type(option: gdb.Type) -> gdb.Type:
    some = next(field for field in option.fields() if field.name == "Some")
    return field_types(type_of(some))[0]


def type_of(field: gdb.Field) -> gdb.Type:
    assert field.type is not None
    return field.type


def field_types(ty: gdb.Type) -> list[gdb.Type]:
    return [type_of(field) for field in ty.fields()]


def has_layout(ty: gdb.Type) -> bool:
    """Whether a value of this type lies in device memory as it does on the host."""
    if is_option(ty):
        return False
    if ty.code == gdb.TYPE_CODE_ENUM:
        return ty.sizeof == 0 or any(field.enumval == 0 for field in ty.fields())
    if ty.code == gdb.TYPE_CODE_ARRAY:
        return has_layout(ty.target())
    return ty.code != gdb.TYPE_CODE_STRUCT or all(map(has_layout, field_types(ty)))


class Slots:
    """Reads the numbers of a value that has no layout, in the order of their declaration."""

    def __init__(self, address: int) -> None:
        self.address = address

    def take(self) -> bytes:
        self.address += SLOT
        return gdb.selected_inferior().read_memory(self.address - SLOT, SLOT).tobytes()

    def show(self, ty: gdb.Type) -> str:
        if is_option(ty):
            is_some, payload = self.take()[0], self.show(payload_type(ty))
            return f"Some({payload})" if is_some else "None"
        if ty.code == gdb.TYPE_CODE_ARRAY:
            items = [self.show(ty.target()) for _ in range(ty.range()[1] + 1)]
            return f"[{', '.join(items)}]"
        if ty.sizeof == 0:
            return str(gdb.Value(bytes(1), ty))
        if ty.code == gdb.TYPE_CODE_STRUCT:
            return self.show_fields(ty)
        # The high half of a 128-bit integer comes first.
        halves = [self.take() for _ in range(0, ty.sizeof, SLOT)]
        return str(gdb.Value(b"".join(reversed(halves)), ty))

    def show_fields(self, ty: gdb.Type) -> str:
        name = "" if str(ty).startswith("(") else str(ty)
        fields = [(field.name, self.show(type_of(field))) for field in ty.fields()]
        if fields[0][0] == "__0":
            return f"{name}({', '.join(text for _, text in fields)})"
        return f"{name} {{{', '.join(f'{field}: {text}' for field, text in fields)}}}"


def device_name(kind: gdb.Value) -> str:
    """A DeviceKind, as its Display spells it."""
    # gdb leaves an enum's value with its tag and its active variant.
    variant = kind.type.fields()[-1]
    if variant.name == "Cuda":
        return f"cuda:{int(kind[variant]['__0'])}"
    return str(variant.name).lower()


class Memory:
    """Some items on a device."""

    def __init__(self, item: gdb.Type, length: gdb.Value, place: gdb.Value) -> None:
        """`place` is an Allocation or a Region."""
        self.item = item
        self.length = int(length)
        self.address = int(place["address"])
        self.device = device_name(place["device"])
        self.on_host = self.device in ("cpu", "simulator")

    def read(self, index: int) -> gdb.Value:
        address = gdb.Value(self.address + index * self.item.sizeof)
        return address.cast(self.item.pointer()).dereference()

    def place(self) -> str:
        return f"on {self.device}" if self.on_host else f"on {self.device} at {self.address:#x}"


def owned(buffer: gdb.Value) -> Memory:
    allocation = buffer["allocation"]["ptr"]["pointer"].dereference()["data"]
    return Memory(buffer.type.template_argument(0), buffer["len"], allocation)


def borrowed(view: gdb.Value) -> Memory:
    span = view["span"]
    return Memory(span["start"]["address"].type.target(), span["len"], span["region"])


class SlicePrinter:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def to_string(self) -> str:
        return f"[{self._memory.item}; {self._memory.length}] {self._memory.place()}"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        length = self._memory.length if self._memory.on_host else 0
        for index in (*range(min(EDGE, length)), *range(max(EDGE, length - EDGE), length)):
            yield f"[{index}]", self._memory.read(index)


class ScalarPrinter:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def to_string(self) -> str:
        memory = self._memory
        head = f"{memory.item} {memory.place()}"
        if not memory.on_host:
            return head
        if has_layout(memory.item):
            return f"{head} = {memory.read(0)}"
        return f"{head} = {Slots(memory.address).show(memory.item)}"


def find_printer(value: gdb.Value) -> SlicePrinter | ScalarPrinter | None:
    path = (value.type.name or "").partition("<")[0]
    # A variable may be optimised out, or not yet written.
    with suppress(gdb.error):
        if path == "warpkit::memory::buffer::Buffer":
            return SlicePrinter(owned(value))
        if path in ("warpkit::memory::slice::Slice", "warpkit::memory::slice::SliceMut"):
            return SlicePrinter(borrowed(value))
        if path == "warpkit::memory::scalar::Scalar":
            return ScalarPrinter(owned(value["__0"]))
    return None


(gdb.current_objfile() or gdb).pretty_printers.append(find_printer)
