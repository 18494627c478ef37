//! Tables of policies, and their files. The command's tests run the kernels under them.

mod devices;

use proptest::{prelude::*, test_runner::RngSeed};
use warpkit::{Error, tune::Table};

/// It has every value of every knob of that version. It stands for users' files: never change it.
const VERSION_1: &str = include_str!("version_1.toml");
const HEAD: &str = "version = 1\ncard = \"any\"\narchitecture = \"sm_90\"\n";

fn with_rules(rules: &str) -> String {
    format!("{HEAD}rules = [\n{rules}\n]\n")
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let failure = text.parse::<Table>().unwrap_err();
    let message = failure.to_string();
    assert!(matches!(failure, Error::Tuning { .. }));
    assert!(
        message.contains(cause) && !message.contains('\n'),
        "{message}"
    );
}

#[test]
fn a_file_of_version_1_opens_whole() {
    let table: Table = VERSION_1.parse().unwrap();
    assert_eq!(table.to_string(), VERSION_1);
    let scan = |item_bytes, len| table.get("scan", item_bytes, len);
    assert_eq!(scan(4, 999)[..2], [("threads", 256), ("thread_bytes", 32)]);
    assert_eq!(scan(4, 1000)[..2], [("threads", 512), ("thread_bytes", 64)]);
    assert_eq!(scan(4, 1 << 40), [("thread_bytes", 128)]);
    assert!(scan(8, 1000).is_empty() && table.get("none", 4, 1000).is_empty());
}

#[test]
fn a_file_may_be_saved_in_any_editor() {
    let table: Table = VERSION_1.parse().unwrap();
    for text in [
        format!("\u{feff}{VERSION_1}"),
        VERSION_1.replace('\n', "\r\n"),
        VERSION_1.replace('\n', " # a note\n\n"),
        VERSION_1.replace("1000", "1_000").replace('"', "'"),
        VERSION_1.trim_end().into(),
    ] {
        assert_eq!(text.parse::<Table>().unwrap(), table);
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let rule = |bytes| format!("{{ algorithm = \"map\", item_bytes = {bytes}, threads = 128 }},");
    let text = with_rules(&[rule(4), rule(8)].join("\n"));
    text.parse::<Table>().unwrap();
    for end in 0..text.trim_end().len() {
        assert_refused(&text[..end], "cut short");
    }
    // Nothing would show that this one had lost its last rules.
    let open_ended = format!("{HEAD}[[rules]]\nalgorithm = \"map\"\nitem_bytes = 4\n");
    assert_refused(&open_ended, "line 4: write the rules as");
}

#[test]
fn each_mistake_is_named() {
    for (rule, cause) in [
        (
            "algorithm = 'scam', item_bytes = 4",
            "no algorithm \"scam\"",
        ),
        ("item_bytes = 4", "needs an algorithm"),
        ("algorithm = 'scan'", "needs item_bytes"),
        ("algorithm = 'scan', item_bytes = 0", "from 1 to 64"),
        ("algorithm = 'scan', item_bytes = 65", "from 1 to 64"),
    ] {
        assert_refused(&with_rules(&format!("{{ {rule} }}")), cause);
    }
    for (rest, cause) in [
        ("ways = 2", "line 5: scan has no knob \"ways\""),
        (
            "threads = 100",
            "is 100, but must be one of [128, 256, 512]",
        ),
        ("threads = 4294967424", "must be one of"),
        ("threads = -128", "\"threads\" must be a whole number"),
        ("threads = '128'", "whole number"),
        ("from = 1e3", "whole number"),
        ("from = 9, below = 9", "no length"),
        ("threads = 128, threads = 256", "duplicate key"),
        (
            "below = 9 },\n{ algorithm = 'scan', item_bytes = 4, from = 8",
            "line 6: another rule",
        ),
    ] {
        let rule = format!("{{ algorithm = 'scan', item_bytes = 4, {rest} }}");
        assert_refused(&with_rules(&rule), cause);
    }
    let empty = with_rules("");
    assert_refused(&empty.replace("= 1", "= 2"), "version 2");
    assert_refused("version = 7\nshelves = 3", "version 7");
    assert_refused(&empty.replace("sm_90", "hopper"), "\"hopper\"");
    assert_refused(&format!("colour = 1\n{empty}"), "colour");
    assert_refused(&(empty + &" ".repeat(1 << 20)), "over the limit");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_latest_setting_of_each_length_holds(
        changes in prop::collection::vec((1..3usize, 0..12usize, 1..8usize, 0..3usize), 0..12),
    ) {
        let mut table: Table = with_rules("").parse().unwrap();
        let mut model = [[&[][..]; 20]; 3];
        for (item_bytes, from, count, choice) in changes {
            let knobs = [&[][..], &[("threads", 128)], &[("threads", 512)]][choice];
            table.set("map", item_bytes, from..from + count, knobs).unwrap();
            model[item_bytes][from..from + count].fill(knobs);
        }
        prop_assert_eq!(&table.to_string().parse::<Table>().unwrap(), &table);
        for (item_bytes, by_length) in model.into_iter().enumerate() {
            for (len, knobs) in by_length.into_iter().enumerate() {
                prop_assert_eq!(table.get("map", item_bytes, len), knobs);
            }
        }
    }
}
