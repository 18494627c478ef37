//! The results as a chart: of rates, or of ratios to the peers.

use super::{
    cases::{COPY, SWEEP_PREFIX},
    saved::{Peer, Time, Times},
};
use crate::svg::{Canvas, MARGIN, Scale, WIDTH, tick_label};
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, HashMap};

/// Beyond so many, the ratios of each algorithm share a row.
const MOST_SINGLE_ROWS: usize = 32;
const ROW_HEIGHT: f64 = 18.0;
const TOP: f64 = 84.0;
const RIGHT: f64 = WIDTH - 112.0;
/// Generous for the digits and small letters of a label.
const LETTER_WIDTH: f64 = 7.0;

struct Row<'a> {
    label: String,
    /// Values with their cases, from the least.
    dots: Vec<(f64, &'a str)>,
}

struct Chart<'a> {
    title: String,
    subtitle: String,
    footnote: String,
    rows: Vec<Row<'a>>,
    /// Bars start at this value, and a value below it is a loss.
    base: f64,
    /// Where a line runs down the chart.
    rule: Option<f64>,
    unit: &'static str,
}

pub fn draw(ours: &Times, peers: &[Peer]) -> Result<Canvas> {
    if peers.is_empty() {
        rates(ours)
    } else {
        ratios(ours, peers)
    }
}

fn rates(ours: &Times) -> Result<Canvas> {
    let rate = |time: &Time| time.bytes as f64 / time.us / 1e3;
    let moving = ours.cases.iter().filter(|time| time.bytes > 0);
    let rows = Vec::from_iter(moving.clone().map(|time| Row {
        label: time.case.clone(),
        dots: vec![(rate(time), &time.case)],
    }));
    ensure!(
        !rows.is_empty(),
        "there is nothing to draw: no case has moved any bytes"
    );
    let copy = moving.clone().find(|time| time.case == COPY.name).map(rate);
    let chart = Chart {
        title: format!("warpkit {} on {}", ours.version, ours.device),
        subtitle: "GB/s of input and output, each counted once".into(),
        footnote: copy
            .map_or("", |_| "The line is the rate of a plain copy.")
            .into(),
        rows,
        base: 0.0,
        rule: copy,
        unit: "",
    };
    let scale = Scale::linear(moving.map(rate).fold(0.0, f64::max), (chart.left(), RIGHT));
    Ok(chart.draw(&scale))
}

/// Each case is beside the first peer that has it. Every such case is drawn, won or lost.
fn ratios(ours: &Times, peers: &[Peer]) -> Result<Canvas> {
    let mut theirs = HashMap::new();
    for (rank, peer) in peers.iter().enumerate().rev() {
        theirs.extend(
            peer.times
                .cases
                .iter()
                .map(|time| (&time.case, (rank, time.us))),
        );
    }
    let shared = Vec::from_iter(ours.cases.iter().filter_map(|time| {
        let (rank, us) = theirs.get(&time.case)?;
        Some((time.case.as_str(), *rank, us / time.us))
    }));
    ensure!(
        !shared.is_empty(),
        "there is nothing to draw: no peer has any of these cases"
    );

    let is_grouped = shared.len() > MOST_SINGLE_ROWS;
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &(case, rank, ratio) in &shared {
        let name = if is_grouped { algorithm(case) } else { case };
        groups.entry((name, rank)).or_default().push((ratio, case));
    }
    let mut rows = Vec::from_iter(groups.into_iter().map(|((name, rank), mut dots)| {
        dots.sort_by(|a, b| a.0.total_cmp(&b.0));
        let label = match rank {
            0 => name.into(),
            _ => format!("{name} ({})", peers[rank].name),
        };
        Row { label, dots }
    }));
    rows.sort_by(|a, b| b.median().total_cmp(&a.median()));

    let ratios = || shared.iter().map(|&(.., ratio)| ratio);
    let (count, lost) = (
        shared.len(),
        ratios().filter(|&ratio| is_below(ratio, 1.0)).count(),
    );
    let marks = if is_grouped {
        "A dot is a case, and a bar ends at the median. "
    } else {
        ""
    };
    let Peer { name, times } = &peers[0];
    let chart = Chart {
        title: format!("warpkit beside {name} on {}", ours.device),
        subtitle: format!(
            "The time of {} over that of warpkit {}: to the right of 1, warpkit is faster",
            format!("{name} {}", times.version).trim_end(),
            ours.version
        ),
        footnote: format!("{marks}Cases below 1.00: {lost} of {count}."),
        rows,
        base: 1.0,
        rule: Some(1.0),
        unit: "×",
    };
    let (least, most) = (ratios().fold(0.5, f64::min), ratios().fold(2.0, f64::max));
    Ok(chart.draw(&Scale::logarithmic(least, most, (chart.left(), RIGHT))))
}

/// The words of a case's name before its first type or size. The sweep has only sorts, so there
/// it is all but the size.
fn algorithm(case: &str) -> &str {
    if case.starts_with(SWEEP_PREFIX) {
        return case.rsplit_once('_').map_or(case, |(words, _)| words);
    }
    let Some(digit) = case.find(|it: char| it.is_ascii_digit()) else {
        return case;
    };
    match &case[..digit] {
        "top_k" => "top_k",
        start => start.rsplit_once('_').map_or(case, |(words, _)| words),
    }
}

/// As far as the figures in the chart show.
fn is_below(value: f64, base: f64) -> bool {
    value < base - 0.005
}

fn three_digits(value: f64) -> String {
    let decimals = [9.995, 99.95]
        .iter()
        .filter(|&&bound| value < bound)
        .count();
    format!("{value:.decimals$}")
}

impl Row<'_> {
    /// The lower of two.
    fn median(&self) -> f64 {
        self.dots[(self.dots.len() - 1) / 2].0
    }
}

impl Chart<'_> {
    fn left(&self) -> f64 {
        let letters = self.rows.iter().map(|row| row.label.chars().count()).max();
        (MARGIN + 10.0 + LETTER_WIDTH * letters.unwrap_or(0) as f64).min(WIDTH / 2.0)
    }

    fn draw(&self, scale: &Scale) -> Canvas {
        let bottom = TOP + ROW_HEIGHT * self.rows.len() as f64;
        let mut canvas = Canvas::new(bottom + 40.0, &self.title, &self.subtitle);
        for &tick in &scale.ticks {
            let (x, label) = (scale.place(tick), tick_label(tick) + self.unit);
            canvas.line("grid", (x, TOP), (x, bottom));
            canvas.text("quiet middle", (x, TOP - 10.0), &label);
        }
        if let Some(x) = self.rule.map(|value| scale.place(value)) {
            canvas.line("rule", (x, TOP), (x, bottom));
        }
        let left = self.left();
        let either = |value, [won, lost]: [_; 2]| {
            if is_below(value, self.base) {
                lost
            } else {
                won
            }
        };
        for (index, row) in self.rows.iter().enumerate() {
            let y = TOP + ROW_HEIGHT * (index as f64 + 0.5);
            canvas.text("end", (left - 10.0, y), &row.label);
            let [start, end] = [self.base, row.median()].map(|value| scale.place(value));
            let class = either(row.median(), ["first faint", "alarm faint"]);
            canvas.rectangle(class, (start, y - 6.0), (end, y + 6.0));
            // A loss is drawn last, so that nothing covers it.
            for &(value, case) in row.dots.iter().rev() {
                let tip = format!("{case}: {}", three_digits(value));
                canvas.dot(
                    either(value, ["first", "alarm"]),
                    (scale.place(value), y),
                    &tip,
                );
            }
            let (least, most) = (row.dots[0].0, row.dots[row.dots.len() - 1].0);
            let mut ends = vec![three_digits(least), three_digits(most)];
            ends.dedup();
            canvas.text(
                either(least, ["", "alarm"]),
                (RIGHT + 14.0, y),
                &ends.join(" to "),
            );
        }
        canvas.text("quiet", (MARGIN, bottom + 20.0), &self.footnote);
        canvas
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_starts_with_its_algorithm() {
        let cases = [
            "sort_pairs_u32_u32_2^28",
            "top_k50_bf16_1x128256",
            "sample_k50_p0.9_f32",
            "allocate_and_free",
            "2^10",
        ];
        let names = ["sort_pairs", "top_k", "sample", "allocate_and_free", "2^10"];
        assert_eq!(cases.map(algorithm), names);
    }
}
