//! Random device functions against the same code run natively.
//!
//! `WARPKIT_FUZZ_SEEDS=10..20` names other seeds, and `WARPKIT_FUZZ_FUNCTIONS` how many functions each
//! makes. A seed's program stays in `target/tmp/fuzz`, and runs on a machine with a GPU and no rustc.

#[allow(dead_code)]
#[path = "../language/edges.rs"]
mod edges;
mod forms;
mod generator;
mod holes;
#[path = "../common/rustc.rs"]
mod rustc;
mod tree;
mod types;

use fastrand::Rng;
use std::{env, fs, path::Path, process::Command};
use tree::Node;

/// Many functions share a kernel, since the driver compiles a few large kernels sooner than many small.
const KERNEL_FUNCTIONS: usize = 8;
const SHRINKING_ROUNDS: usize = 16;

fn source(seed: u64, bodies: &[Node], kernel_functions: usize) -> String {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let [edges, harness] = ["language/edges.rs", "fuzz/harness.rs"].map(|it| tests.join(it));
    let mut source = format!(
        "#[path = {edges:?}] mod edges;\n#[path = {harness:?}] mod harness;\nuse harness::*;\n"
    );
    let mut entries = Vec::new();
    for (at, body) in bodies.iter().enumerate() {
        let parameters = "x: Inputs, y: Inputs, z: Inputs, seen: &mut u64";
        let function =
            format!("fn case{at}({parameters}) -> Option<u32> {{\n    {body}\n    None\n}}");
        source += &format!("\n#[device]\n{function}\n");
        entries.push(format!("case{at} {function:?}"));
    }
    let kernels = entries.chunks(kernel_functions);
    let kernels: String = kernels
        .map(|it| format!("kernel_of!({}),\n", it.join("\n")))
        .collect();
    source + &format!("\nfn main() -> std::process::ExitCode {{ check({seed}, &[\n{kernels}]) }}\n")
}

/// Builds and runs a program. It gives the positions of the functions that differ, and the output.
fn differing(name: &str, source: String) -> (Vec<usize>, String) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
    let (file, program) = (folder.join(format!("{name}.rs")), folder.join(name));
    fs::create_dir_all(&folder).unwrap();
    fs::write(&file, source).unwrap();
    // Device code means what a release build means.
    let flags = [
        "-Coverflow-checks=off",
        "--cap-lints=allow",
        "-Cstrip=symbols",
        "-o",
    ];
    let built = rustc::rustc()
        .args(flags)
        .arg(&program)
        .arg(&file)
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );

    let ran = Command::new(program).output().unwrap();
    let output = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
    let position = |line: &str| {
        line.strip_prefix("case")?
            .split_once(" differs")?
            .0
            .parse()
            .ok()
    };
    let differing = Vec::from_iter(output.lines().filter_map(position));
    assert_eq!(
        ran.status.success(),
        differing.is_empty(),
        "{name}: {output}"
    );
    (differing, output)
}

/// The report on the smallest failing function that a few more programs find.
fn shrunk(seed: u64, suspects: Vec<Node>) -> Option<String> {
    let name = format!("shrinking_{seed}");
    let run = |bodies: &[Node]| differing(&name, source(seed, bodies, 1));
    let failing = run(&suspects).0.into_iter().map(|at| &suspects[at]);
    let first = failing.min_by_key(|it| it.to_string().len())?.clone();
    Some(run(&[first.shrink(SHRINKING_ROUNDS, |bodies| run(bodies).0)]).1)
}

#[test]
fn random_functions_give_what_native_code_gives() {
    let seeds = env::var("WARPKIT_FUZZ_SEEDS").unwrap_or("0..1".into());
    let parsed = seeds
        .split_once("..")
        .and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    let seeds = parsed
        .filter(|it| it.start < it.end)
        .expect("WARPKIT_FUZZ_SEEDS is a range, such as 10..20");
    let count = env::var("WARPKIT_FUZZ_FUNCTIONS").map_or(Ok(16), |it| it.parse());
    let count = count
        .ok()
        .filter(|&it| it > 0)
        .expect("WARPKIT_FUZZ_FUNCTIONS is a number above 0");
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let bodies = Vec::from_iter((0..count).map(|_| generator::function(&mut rng)));
        let (suspects, output) = differing(
            &format!("seed_{seed}"),
            source(seed, &bodies, KERNEL_FUNCTIONS),
        );
        println!("{output}");
        if !suspects.is_empty() {
            let suspects = suspects
                .iter()
                .take(KERNEL_FUNCTIONS)
                .map(|&at| bodies[at].clone());
            let report =
                shrunk(seed, suspects.collect()).unwrap_or("no function differs alone".into());
            panic!("seed {seed} of {count} functions: {report}");
        }
    }
}

#[test]
fn shrinking_keeps_little_but_the_cause() {
    let mut rng = Rng::with_seed(1);
    let fails = |body: &Node| body.to_string().contains(".then_some(");
    let bodies = std::iter::repeat_with(|| generator::function(&mut rng));
    let (mut before, mut after) = (0, 0);
    for body in bodies.filter(fails).take(5) {
        before += body.to_string().len();
        let failing = |all: &[Node]| (0..all.len()).filter(|&at| fails(&all[at])).collect();
        let body = body.shrink(SHRINKING_ROUNDS, failing);
        assert!(fails(&body));
        after += body.to_string().len();
    }
    assert!(after < before / 5, "{after} of {before} bytes");
}
