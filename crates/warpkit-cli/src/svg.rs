//! What the charts share: a canvas that suits light and dark pages, scales, and the file.

use std::fmt::{self, Display};

pub const WIDTH: f64 = 820.0;
pub const MARGIN: f64 = 20.0;

/// The chart brings its own background, so it is legible even where a page's theme is not the system's.
const STYLE: &str = "
text { font: 12px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 16px; font-weight: 600 } .middle { text-anchor: middle } .end { text-anchor: end }
.card { fill: #ffffff; stroke: #d1d9e0 } .grid { stroke: #e4e8ec } .rule { stroke: #59636e } .quiet { fill: #59636e }
.first { fill: #0969da } .second { fill: #1a7f37 } .alarm { fill: #bc4c00 } .faint { fill-opacity: 0.3 }
@media (prefers-color-scheme: dark) {
text { fill: #f0f6fc }
.card { fill: #0d1117; stroke: #3d444d } .grid { stroke: #262c36 } .rule { stroke: #9198a1 } .quiet { fill: #9198a1 }
.first { fill: #4493f8 } .second { fill: #3fb950 } .alarm { fill: #f0883e } .faint { fill-opacity: 0.4 }
}
";

pub type Point = (f64, f64);

/// It prints as an SVG file. A `class` is a list of those in [`STYLE`].
pub struct Canvas {
    height: f64,
    elements: Vec<String>,
}

impl Canvas {
    pub fn new(height: f64, title: &str, subtitle: &str) -> Self {
        let elements = vec![format!("<title>{}</title>", escape(title))];
        let mut canvas = Self { height, elements };
        canvas.rectangle("card", (0.5, 0.5), (WIDTH - 0.5, height - 0.5));
        canvas.text("title", (MARGIN, 26.0), title);
        canvas.text("quiet", (MARGIN, 46.0), subtitle);
        canvas
    }

    /// `y` is the middle of the letters.
    pub fn text(&mut self, class: &'static str, (x, y): Point, text: &str) {
        let (y, text) = (y + 4.0, escape(text));
        self.elements.push(format!(
            r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{text}</text>"#
        ));
    }

    pub fn line(&mut self, class: &'static str, (x1, y1): Point, (x2, y2): Point) {
        self.elements.push(format!(
            r#"<path class="{class}" d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}"/>"#
        ));
    }

    /// Between any two opposite corners.
    pub fn rectangle(&mut self, class: &'static str, (x1, y1): Point, (x2, y2): Point) {
        self.elements.push(format!(
            r#"<path class="{class}" d="M{x1:.1} {y1:.1}H{x2:.1}V{y2:.1}H{x1:.1}Z"/>"#
        ));
    }

    /// A browser shows `tip` under the pointer.
    pub fn dot(&mut self, class: &'static str, (x, y): Point, tip: &str) {
        let tip = escape(tip);
        self.elements.push(format!(
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="3"><title>{tip}</title></circle>"#
        ));
    }
}

impl Display for Canvas {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (height, elements) = (self.height, self.elements.join("\n"));
        let size = format!(r#"width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}""#);
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" role="img" {size}>"#
        )?;
        writeln!(f, "<style>{STYLE}</style>\n{elements}\n</svg>")
    }
}

/// XML has no way at all to write most control characters, or the last two of the first plane.
fn escape(text: &str) -> String {
    let is_unwritable = |it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}');
    html_escape::encode_text(&text.replace(is_unwritable, "\u{fffd}")).into_owned()
}

/// Places values along an axis.
pub struct Scale {
    /// Round values, of which the first and the last are the ends.
    pub ticks: Vec<f64>,
    warp: fn(f64) -> f64,
    ends: (f64, f64),
}

impl Scale {
    /// From 0 to at least `most`, between two coordinates.
    pub fn linear(most: f64, ends: (f64, f64)) -> Self {
        const MOST_STEPS: f64 = 8.0;
        let most = most.max(1e-3);
        let step = round_values(most / MOST_STEPS).find(|step| step * MOST_STEPS >= most);
        let step = step.expect("they rise without end");
        let ticks = (0..=(most / step).ceil() as u32)
            .map(|it| f64::from(it) * step)
            .collect();
        Self {
            ticks,
            warp: |value| value,
            ends,
        }
    }

    /// For positive values, with `least` below `most`.
    pub fn logarithmic(least: f64, most: f64, ends: (f64, f64)) -> Self {
        let mut ticks = Vec::new();
        for value in round_values(least) {
            if value <= least {
                ticks.clear();
            }
            ticks.push(value);
            if value >= most {
                break;
            }
        }
        Self {
            ticks,
            warp: f64::ln,
            ends,
        }
    }

    pub fn place(&self, value: f64) -> f64 {
        let [first, last, value] =
            [self.ticks[0], self.ticks[self.ticks.len() - 1], value].map(self.warp);
        self.ends.0 + (self.ends.1 - self.ends.0) * (value - first) / (last - first)
    }
}

/// 1, 2, 5, 10, 20 and so on, from the power of ten at or below `from`.
fn round_values(from: f64) -> impl Iterator<Item = f64> {
    (from.log10().floor() as i32..)
        .flat_map(|power| [1.0, 2.0, 5.0].map(|it| it * 10f64.powi(power)))
}

/// With no more digits than a round value has.
pub fn tick_label(value: f64) -> String {
    (value as f32).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scales_end_on_round_values() {
        let scale = Scale::linear(3352.0, (700.0, 0.0));
        assert_eq!((scale.ticks.len(), scale.place(500.0)), (8, 600.0));
        let scale = Scale::logarithmic(0.8, 7.0, (0.0, 100.0));
        let labels = scale.ticks.iter().map(|&tick| tick_label(tick));
        assert_eq!(Vec::from_iter(labels), ["0.5", "1", "2", "5", "10"]);
        assert_eq!((scale.place(0.5), scale.place(10.0)), (0.0, 100.0));
    }
}
