//! A sweep as a chart: the rates of each region, along the memory.

use super::survey::Survey;
use crate::svg::{Canvas, MARGIN, Scale, WIDTH, tick_label};

const HEIGHT: f64 = 380.0;
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 28.0;
const TOP: f64 = 92.0;
const BOTTOM: f64 = HEIGHT - 52.0;
const LEGEND: f64 = 70.0;
/// In the order of a region's rates.
const SERIES: [(&str, &str); 2] = [("first", "read"), ("second", "write")];

pub fn draw(device: &str, peak: Option<f64>, survey: &Survey) -> Canvas {
    let title = format!("Memory bandwidth of {device}, region by region");
    let mut canvas = Canvas::new(HEIGHT, &title, &survey.coverage());
    let (unit, unit_bytes) = match survey.claimed_bytes >> 30 {
        0 => ("MiB", 1 << 20),
        _ => ("GiB", 1 << 30),
    };
    let in_units = |bytes: usize| bytes as f64 / f64::from(unit_bytes);
    let rates = survey.regions.iter().filter_map(|region| region.rates());
    let across = Scale::linear(in_units(survey.claimed_bytes), (LEFT, RIGHT));
    let up = Scale::linear(
        rates.flatten().chain(peak).fold(0.0, f64::max),
        (BOTTOM, TOP),
    );

    for &tick in &up.ticks {
        let y = up.place(tick);
        canvas.line("grid", (LEFT, y), (RIGHT, y));
        canvas.text("quiet end", (LEFT - 8.0, y), &tick_label(tick));
    }
    for &tick in &across.ticks {
        canvas.text(
            "quiet middle",
            (across.place(tick), BOTTOM + 14.0),
            &tick_label(tick),
        );
    }
    canvas.text("quiet end", (LEFT - 8.0, LEGEND), "GB/s");
    let caption = format!("{unit}, in the order of allocation");
    canvas.text(
        "quiet middle",
        ((LEFT + RIGHT) / 2.0, HEIGHT - MARGIN),
        &caption,
    );

    for (index, region) in survey.regions.iter().enumerate() {
        let [left, right] =
            [index, index + 1].map(|it| across.place(in_units(it * survey.region_bytes)));
        if region.slow || survey.damaged_regions.contains(&index) {
            canvas.rectangle("alarm faint", (left, TOP), (right.max(left + 1.0), BOTTOM));
        }
        for (rate, (class, _)) in region.rates().into_iter().flatten().zip(SERIES) {
            let y = up.place(rate);
            canvas.rectangle(class, (left, y - 1.0), (right, y + 1.0));
        }
    }

    let mut x = LEFT + 12.0;
    let mut key = |canvas: &mut Canvas, label: &str| {
        canvas.text("", (x + 22.0, LEGEND), label);
        let start = x;
        x += 44.0 + 7.0 * label.len() as f64;
        (start, start + 16.0)
    };
    for (class, label) in SERIES {
        let (left, right) = key(&mut canvas, label);
        canvas.rectangle(class, (left, LEGEND - 1.0), (right, LEGEND + 1.0));
    }
    if let Some(peak) = peak {
        let (left, right) = key(&mut canvas, "physical peak");
        canvas.line("rule", (left, LEGEND), (right, LEGEND));
        canvas.line("rule", (LEFT, up.place(peak)), (RIGHT, up.place(peak)));
    }
    if survey.verdict(Ok(())).is_err() {
        let (left, right) = key(&mut canvas, "slow, or has wrong words");
        canvas.rectangle("alarm faint", (left, LEGEND - 6.0), (right, LEGEND + 6.0));
    }
    canvas
}
