//! Reading a trace of requests in the Mooncake format.

use crate::numbers::format_size;
use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use std::{io::BufRead, iter};

/// Room for millions of blocks in a request.
const LONGEST_LINE: usize = 64 << 20;

/// The other fields of a line do not matter to a replay of one request at a time.
#[derive(Deserialize)]
struct Request {
    hash_ids: Vec<u64>,
}

/// The ids of each request's blocks. Blank lines are skipped.
pub fn requests(mut input: impl BufRead) -> impl Iterator<Item = Result<Vec<u64>>> {
    let lines = iter::from_fn(move || next_line(&mut input).transpose());
    (1..).zip(lines).filter_map(|(number, line): (usize, _)| {
        let request = line.and_then(|line| parse(&line));
        request
            .with_context(|| format!("line {number}"))
            .transpose()
    })
}

fn next_line(input: impl BufRead) -> Result<Option<String>> {
    let mut line = Vec::new();
    let len = (input.take(LONGEST_LINE as u64 + 1)).read_until(b'\n', &mut line)?;
    ensure!(
        len <= LONGEST_LINE,
        "it is over the limit of {}",
        format_size(LONGEST_LINE)
    );
    Ok((len > 0).then_some(String::from_utf8(line)?))
}

fn parse(line: &str) -> Result<Option<Vec<u64>>> {
    let line = line.trim_start_matches('\u{feff}').trim_end();
    if line.is_empty() {
        return Ok(None);
    }
    // Given a list, serde would take its items for the fields.
    ensure!(
        line.trim_start().starts_with('{'),
        "expected a JSON object with `hash_ids`"
    );
    let request: Request = serde_json::from_str(line).map_err(|error| {
        // Its own place would always say line 1.
        let (text, column) = (error.to_string(), error.column());
        let cause = text
            .rsplit_once(" at line ")
            .map_or(&*text, |parts| parts.0);
        anyhow!("{cause} at column {column}")
    })?;
    Ok(Some(request.hash_ids))
}
