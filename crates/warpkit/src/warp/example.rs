//! Doc examples, each of which is a complete kernel with its launch and its result.

/// A kernel with these lines, which one block of `$threads` runs on `input` and `out`.
macro_rules! example {
    ($threads:literal threads, $input:literal => $output:literal $expected:literal: $($line:expr),+ $(,)?) => {
        concat!(
            "\n```\nuse warpkit::prelude::*;\n\n#[kernel]\n",
            "fn example(input: &[u32], out: &mut [", $output, "]) {\n",
            $("    ", $line, "\n",)+
            "}\n\nlet expected = ", $expected, ";\nlet device = Device::auto()?;\n",
            "let input = device.upload(&", $input, ")?;\n",
            "let mut out = device.zeros(expected.len())?;\n",
            "example(&input, &mut out).threads(", $threads, ").launch()?;\n",
            "assert_eq!(out.to_vec()?, expected);\n# warpkit::Result::<()>::Ok(())\n```",
        )
    };
}

/// Each of four threads has one item of the input as `mine`, and writes `$result`.
macro_rules! each_thread {
    ($input:literal => $output:literal $expected:literal: $($line:literal;)* = $result:literal) => {
        $crate::warp::example::example!(
            4 threads, $input => $output $expected:
            "let me = block::thread_index();",
            "let mine = input[me];",
            $($line,)*
            concat!("out[me] = ", $result, ";"),
        )
    };
}

pub(crate) use {each_thread, example};
