//! Refusing a call by the name of the size that is wrong.

use warpkit::{Error, Result};

pub fn equal(what: &str, found: usize, expected: usize) -> Result<()> {
    if found != expected {
        return Err(Error::argument(format!(
            "{what}: found {found}, but expected {expected}"
        )));
    }
    Ok(())
}

pub fn within(what: &str, found: usize, least: usize, most: usize) -> Result<()> {
    if !(least..=most).contains(&found) {
        return Err(Error::argument(format!(
            "{what}: {found} is not from {least} to {most}"
        )));
    }
    Ok(())
}
