//! Numbers as people type them.

/// Reads `1000000`, `1_000_000`, `1e6`, `2.5e6` or `2^20`.
pub fn count(text: &str) -> Result<usize, String> {
    exact_count(&text.trim().replace('_', "")).ok_or_else(|| {
        "expected a whole number below 2^64, such as 1000000, 1_000_000, 1e6 or 2^20".to_owned()
    })
}

fn exact_count(text: &str) -> Option<usize> {
    if let Some((base, power)) = text.split_once('^') {
        return base.parse::<usize>().ok()?.checked_pow(power.parse().ok()?);
    }
    let Some((mantissa, power)) = text.split_once(['e', 'E']) else {
        return text.parse().ok();
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let power = power
        .parse::<u32>()
        .ok()?
        .checked_sub(fraction.len().try_into().ok()?)?;
    format!("{whole}{fraction}")
        .parse::<usize>()
        .ok()?
        .checked_mul(10usize.checked_pow(power)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_exact_or_refused() {
        for text in ["2500000", "2_500_000", "25e5", "2.5E6", " 2500000"] {
            assert_eq!(count(text), Ok(2_500_000), "{text}");
        }
        assert_eq!(count("2^20"), Ok(1 << 20));
        for text in [
            "", "-1", "1.5", "1.25e1", "2^64", "1e20", "e3", "ten", "1e-1",
        ] {
            assert!(count(text).is_err(), "{text}");
        }
    }
}
