//! Pearson's chi-squared test.

/// Whether `cells` could come from equally likely draws below `count`: neither too uneven nor too
/// even, by four standard deviations.
pub fn looks_uniform(cells: impl IntoIterator<Item = usize>, count: usize) -> bool {
    let mut tallies = vec![0.0; count];
    cells.into_iter().for_each(|cell| tallies[cell] += 1.0);
    let expected = tallies.iter().sum::<f64>() / count as f64;
    assert!(expected >= 10.0, "there are too few draws for this test");
    let chi_squared: f64 = tallies
        .iter()
        .map(|it| (it - expected).powi(2) / expected)
        .sum();
    // Wilson and Hilferty: its cube root is close to normal.
    let freedom = (count - 1) as f64;
    let variance = 2.0 / (9.0 * freedom);
    ((chi_squared / freedom).cbrt() - (1.0 - variance)).abs() < 4.0 * variance.sqrt()
}

/// Whether `fractions` look uniform from 0 to 1, and each independent of its neighbour.
pub fn looks_independent(fractions: &[f64]) -> bool {
    let cell = |fraction: f64, count: usize| ((fraction * count as f64) as usize).min(count - 1);
    let pairs = fractions
        .chunks_exact(2)
        .map(|it| cell(it[0], 8) * 8 + cell(it[1], 8));
    looks_uniform(fractions.iter().map(|&it| cell(it, 32)), 32) && looks_uniform(pairs, 64)
}
