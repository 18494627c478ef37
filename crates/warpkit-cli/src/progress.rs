//! The progress of long work.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar on standard error, if that is a terminal. It vanishes when dropped. Print through its `suspend`.
pub fn bar(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {eta:>4} {wide_msg}");
    ProgressBar::new(steps as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
