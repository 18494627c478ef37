//! Line information, by which profilers and sanitizers name the Rust source.

use crate::Line;
use std::fmt::Write;

/// The files named so far, and the line that instructions now belong to.
#[derive(Default)]
pub(super) struct Lines {
    files: Vec<&'static str>,
    current: Option<(&'static str, u32)>,
}

impl Lines {
    /// Says in `body` that what follows comes from `line`, unless it already does.
    pub fn mark(&mut self, line: Line, body: &mut String) {
        let place = (line.file(), line.line());
        if self.current.replace(place) == Some(place) {
            return;
        }
        let known = self.files.iter().position(|&file| file == line.file());
        let index = known.unwrap_or_else(|| {
            self.files.push(line.file());
            self.files.len() - 1
        });
        _ = writeln!(
            body,
            "\t.loc {} {} {}",
            index + 1,
            line.line(),
            line.column()
        );
    }

    /// The directives that give each file its number.
    pub fn files(&self) -> String {
        let declare =
            |(number, file): (usize, &&str)| format!(".file {number} \"{}\"\n", escaped(file));
        (1..).zip(&self.files).map(declare).collect()
    }
}

/// PTX is ASCII, and its strings end at the first quote.
fn escaped(file: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\\' => "/".into(),
        b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    file.bytes().map(escape).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_name_becomes_plain_ascii() {
        assert_eq!(super::escaped("a b\\\"é\n.rs"), "a b/%22%C3%A9%0A.rs");
    }
}
