//! Reading a trace of requests in the Mooncake format.

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use std::io::BufRead;

/// The other fields of a line do not matter to a replay of one request at a time.
#[derive(Deserialize)]
struct Request {
    hash_ids: Vec<u64>,
}

/// The ids of each request's blocks. Blank lines are skipped.
pub fn requests(input: impl BufRead) -> impl Iterator<Item = Result<Vec<u64>>> {
    (1..)
        .zip(input.lines())
        .filter_map(|(number, line): (usize, _)| {
            let request = line
                .map_err(anyhow::Error::from)
                .and_then(|line| parse(&line));
            request
                .with_context(|| format!("line {number}"))
                .transpose()
        })
}

fn parse(line: &str) -> Result<Option<Vec<u64>>> {
    let line = line.trim_start_matches('\u{feff}');
    if line.trim().is_empty() {
        return Ok(None);
    }
    // Given a list, serde would take its items for the fields.
    anyhow::ensure!(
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
