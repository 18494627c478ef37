//! Numbers as people type them.

/// Reads `1000000`, `1_000_000`, `1e6`, `2.5e6` or `2^20`.
pub fn count(text: &str) -> Result<usize, String> {
    exact_count(&text.trim().replace('_', "")).ok_or_else(|| {
        "expected a whole number below 2^64, such as 1000000, 1_000_000, 1e6 or 2^20".to_owned()
    })
}

/// A [`count`] from 1 to `MOST`.
pub fn from_one_to<const MOST: usize>(text: &str) -> Result<usize, String> {
    match count(text)? {
        number if (1..=MOST).contains(&number) => Ok(number),
        _ if MOST == usize::MAX => Err("expected 1 or more".into()),
        _ => Err(format!("expected a number from 1 to {MOST}")),
    }
}

pub fn positive(text: &str) -> Result<usize, String> {
    from_one_to::<{ usize::MAX }>(text)
}

/// A number of worker processes.
pub fn jobs(text: &str) -> Result<usize, String> {
    from_one_to::<1024>(text)
}

/// As [`from_one_to`], in a list. A comma can also group digits, and `10,000` must not pass for two numbers.
pub fn listed<const MOST: usize>(text: &str) -> Result<usize, String> {
    if text.starts_with('0') && text.len() > 1 {
        return Err("commas separate numbers: write ten thousand as 10000 or 10_000".into());
    }
    from_one_to::<MOST>(text)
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

const UNITS: [(&str, usize); 9] = [
    ("B", 1),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
];

/// Reads bytes: a [`count`], or a number with a unit, as in `4GiB`, `512 MB` or `1.5GiB`. Part of a
/// byte is dropped.
pub fn size(text: &str) -> Result<usize, String> {
    let text = text.trim().replace('_', "");
    let number = text.trim_end_matches(|it: char| it.is_ascii_alphabetic());
    let (number, unit) = (number.trim_end(), &text[number.len()..]);
    let nonsense = || "expected a size below 2^64 bytes, such as 4GiB, 512MB or 2^30".to_owned();
    let in_units_of = |name: &str| {
        let (_, bytes) = UNITS.iter().find(|it| it.0.eq_ignore_ascii_case(name))?;
        scaled(number, *bytes)
    };
    if unit.is_empty() {
        return exact_count(number).ok_or_else(nonsense);
    }
    let prefix = unit.to_ascii_uppercase();
    if in_units_of(&format!("{prefix}iB")).is_some() {
        return Err(format!(
            "{unit} could count in 1024s or in 1000s: write {number}{prefix}iB or {number}{prefix}B"
        ));
    }
    let bytes = in_units_of(unit).ok_or_else(nonsense)?;
    match unit.strip_suffix('b') {
        Some(prefix) if prefix.starts_with(char::is_uppercase) => Err(format!(
            "{unit} could mean bits: for bytes, write {number}{prefix}B"
        )),
        _ => Ok(bytes),
    }
}

fn scaled(number: &str, unit: usize) -> Option<usize> {
    if let Some(count) = exact_count(number) {
        return count.checked_mul(unit);
    }
    let (whole, fraction) = number.split_once('.').filter(|_| unit > 1)?;
    let digits = format!("{whole}{fraction}");
    let digits = Some(digits).filter(|it| it.bytes().all(|byte| byte.is_ascii_digit()))?;
    let product = digits.parse::<u128>().ok()?.checked_mul(unit as u128)?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    (product / divisor).try_into().ok()
}

/// Bytes in the largest binary unit that they fill, to two decimals: `4 GiB`, `79.11 GiB`.
pub fn format_size(bytes: usize) -> String {
    let mut binary = UNITS.iter().rev().filter(|it| it.1.is_power_of_two());
    let (name, unit) = binary.find(|it| it.1 <= bytes).unwrap_or(&UNITS[0]);
    let rounded = (100.0 * bytes as f64 / *unit as f64).round() / 100.0;
    format!("{rounded} {name}")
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

    #[test]
    fn sizes_take_binary_and_decimal_units() {
        for text in [
            "1.5GiB",
            "1536 MiB",
            "1_536mib",
            " 1610612736 ",
            "1.536e3MiB",
        ] {
            assert_eq!(size(text), Ok(3 << 29), "{text}");
        }
        for text in ["512 MB", "512mb", ".512GB", "512e6", "512000kB", "512e6 B"] {
            assert_eq!(size(text), Ok(512_000_000), "{text}");
        }
        assert_eq!(size("2^30"), size("2^10 MiB"));
        assert_eq!(size("0.1KiB"), Ok(102));
    }

    #[test]
    fn doubtful_sizes_are_refused() {
        assert!(size("4g").unwrap_err().ends_with("write 4GiB or 4GB"));
        assert!(size("4 Gb").unwrap_err().contains("could mean bits"));
        for text in [
            "", "GiB", "G", "-1GiB", "1,5GiB", "1.5", "1.5B", "4 GiB 2", "4 4GiB", "4XB",
            "2^24TiB", ".+5GB", ".GB", "4é",
        ] {
            assert!(size(text).unwrap_err().starts_with("expected"), "{text}");
        }
    }

    #[test]
    fn sizes_are_shown_in_binary_units() {
        let shown = [0, 1023, 1536, 4 << 30, 1_000_000_000].map(format_size);
        assert_eq!(shown, ["0 B", "1023 B", "1.5 KiB", "4 GiB", "953.67 MiB"]);
    }
}
