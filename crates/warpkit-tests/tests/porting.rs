//! Compiles each form in the tables of the porting page.

#[path = "common/rustc.rs"]
mod rustc;

use std::{fs, path::Path};

const PAGE: &str = include_str!("../../../docs/porting.md");

#[test]
fn every_form_compiles() {
    let (_, rest) = PAGE.split_once("```rust").unwrap();
    let (setting, tables) = rest.split_once("```").unwrap();
    let rows = tables
        .lines()
        .filter(|line| line.starts_with("| ") && !line.ends_with("warpkit |"));
    let forms = rows.map(|row| {
        let form = row
            .strip_suffix("` |")
            .and_then(|row| row.rsplit_once("| `"));
        format!(
            "{{ let (out, values) = (&mut *out, &mut *values); _ = {}; }}\n",
            form.expect(row).1.replace("\\|", "|")
        )
    });
    let forms: String = forms.collect();
    let source = setting.replace("// Each form below can stand here.", &forms);
    assert!(source.lines().count() > 100);

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    fs::write(folder.join("porting.rs"), source).unwrap();
    let mut command = rustc::rustc();
    let flags = [
        "--crate-type=lib",
        "--emit=metadata",
        "-Aunused",
        "porting.rs",
    ];
    let output = command.args(flags).current_dir(folder).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
