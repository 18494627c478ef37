//! `warpkit bench`, run as a user runs it.

mod common;

use common::{assert_refused, folder, warpkit};
use serde_json::{Value, json};
use std::{fs, path::Path, process::Command};

fn bench(arguments: &str) -> Command {
    warpkit(&format!("bench {arguments}"))
}

fn stdout_of(arguments: &str) -> String {
    common::stdout_of(&mut bench(arguments))
}

#[test]
fn json_has_the_device_the_copy_and_the_chosen_cases() {
    let report: Value =
        serde_json::from_str(&stdout_of("--device cpu --json --only sum_u32_2^10")).unwrap();
    assert!(report["device"].as_str().unwrap().starts_with("CPU"));
    let cases = report["cases"].as_array().unwrap();
    let names: Vec<_> = cases.iter().map(|case| &case["case"]).collect();
    assert_eq!(names, ["copy_u32_2^28", "sum_u32_2^10"]);
    for case in cases {
        for field in ["us", "bytes", "gb_per_s", "share_of_copy"] {
            assert!(case[field].as_f64().unwrap() > 0.0, "{case}");
        }
    }
}

#[test]
fn each_family_of_the_sweep_of_sizes_passes_its_check() {
    let families = "map_1B reduce_2B reduce_32B scan_1B scan_16B filter_64B sort_16B sort_pairs_1B \
                    sort_pairs_16B sort_by_64B";
    for family in families.split(' ') {
        let case = format!("sizes_{family}_2^8");
        assert!(stdout_of(&format!("--device simulator --only {case}")).contains(&case));
    }
}

#[test]
fn the_table_has_a_row_for_each_case() {
    let table = stdout_of("--device simulator --only 2^10");
    let first_words: Vec<_> = table
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert_eq!(
        first_words[..4],
        ["warpkit", "case", "sum_u32_2^10", "scan_u32_2^10"]
    );
}

#[test]
fn mistakes_are_refused_in_one_line() {
    assert_refused(
        &mut bench("--device cpu --only nothing"),
        "no case has \"nothing\"",
    );
    assert_refused(&mut bench("--device gpu"), "`cuda:N`, `cpu` or `simulator`");
    assert_refused(&mut bench("--device cuda:999"), "no CUDA device");
    assert_refused(&mut bench("--fast"), "--fast");
    assert_refused(bench("").env("WARPKIT_DEVICE", "gpu"), "WARPKIT_DEVICE");
}

#[test]
fn the_simulator_refuses_large_cases_before_it_runs_any() {
    for only in ["", "--only copy", "--only sum_u32"] {
        assert_refused(
            &mut bench(&format!("--device simulator {only}")),
            "too large for the simulator",
        );
    }
}

fn report(device: &str, cases: impl IntoIterator<Item = (String, f64)>) -> String {
    let cases = Vec::from_iter(
        cases
            .into_iter()
            .map(|(case, us)| json!({"case": case, "us": us})),
    );
    serde_json::to_string_pretty(&json!({"device": device, "version": "1.2", "cases": cases}))
        .unwrap()
}

/// The texts of the chart that these arguments draw in `folder`, still escaped.
fn chart_texts(folder: &Path, arguments: &str) -> Vec<String> {
    common::stdout_of(bench(&format!("--svg chart.svg {arguments}")).current_dir(folder));
    let chart = fs::read_to_string(folder.join("chart.svg")).unwrap();
    let texts = chart
        .lines()
        .filter_map(|line| line.strip_suffix("</text>")?.split_once('>'));
    texts.map(|(_, text)| text.to_owned()).collect()
}

#[test]
fn a_chart_has_the_rates_that_were_measured() {
    let texts = chart_texts(&folder("rates"), "--device simulator --only sum_u32_2^10");
    assert!(
        texts[0].ends_with("on warpkit simulator") && texts.contains(&"sum_u32_2^10".into()),
        "{texts:?}"
    );
}

#[test]
fn a_chart_of_ratios_keeps_every_loss_and_escapes_names() {
    let (folder, device) = (folder("ratios"), "<b>&\u{1}");
    let sorts = |us: fn(u32) -> f64| (0..40).map(move |at| (format!("sort_u32_2^{at}"), us(at)));
    let merge = |us| [("merge_u32".to_owned(), us)];
    let cub = report(device, sorts(|at| if at == 7 { 4.0 } else { 20.0 }));
    for (name, text) in [
        ("ours", report(device, sorts(|_| 8.0).chain(merge(8.0)))),
        ("cub", format!("\u{feff}{}", cub.replace('\n', "\r\n"))),
        ("thrust", report(device, sorts(|_| 99.0).chain(merge(10.0)))),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    let arguments = "--from ours --peer CUB=cub --peer <T>=thrust";
    let texts = chart_texts(&folder, arguments);
    assert_eq!(texts[0], "warpkit beside CUB on &lt;b&gt;&amp;\u{fffd}");
    let (footnote, texts) = texts.split_last().unwrap();
    assert_eq!(
        texts[texts.len() - 4..],
        ["sort", "0.50 to 2.50", "merge (&lt;T&gt;)", "1.25"]
    );
    assert!(footnote.ends_with("below 1.00: 1 of 41."), "{footnote}");

    let texts = chart_texts(&folder, &format!("{arguments} --only 2^7"));
    assert_eq!(texts[texts.len() - 3..][..2], ["sort_u32_2^7", "0.50"]);
}

#[test]
fn a_bad_report_is_refused_and_leaves_the_old_chart() {
    let folder = folder("bad_reports");
    let case = |name: &str, us| (name.to_owned(), us);
    let ours = report("A", [case("sum", 1.0)]);
    fs::write(folder.join("ours"), &ours).unwrap();
    fs::write(folder.join("chart"), "old").unwrap();
    let draw =
        |arguments: &str, cause| _ = assert_refused(bench(arguments).current_dir(&folder), cause);
    for (peer, cause) in [
        (
            report("B", [case("sum", 1.0)]),
            "CUB ran on \"B\", but warpkit on \"A\"",
        ),
        (
            report("A", [case("sum", 0.0)]),
            "\"sum\" has a time of 0.0 us",
        ),
        (report("A", [case("sum", 1.0), case("sum", 2.0)]), "twice"),
        (
            report("A", [case("scan", 1.0)]),
            "no peer has any of these cases",
        ),
        (
            ours[..40].to_owned(),
            "cannot read the report \"peer\": EOF",
        ),
    ] {
        fs::write(folder.join("peer"), peer).unwrap();
        draw("--from ours --peer CUB=peer --svg chart", cause);
    }
    draw("--from ours --peer peer --svg chart", "NAME=FILE");
    draw("--from ours --svg ./ours", "would overwrite the report");
    let kept = ["chart", "ours"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
    assert_eq!(kept, ["old", &ours]);
}
