//! The grouping that warpkit promises for float sums and scans, stated sequentially.

/// Adds positions `2i` and `2i + 1`, level by level. A `term` of `None` leaves a hole.
pub fn tree_sum(items: &[f32], term: impl Fn(f32) -> Option<f32> + Copy) -> Option<f32> {
    if items.len() < 2 {
        return items.first().copied().and_then(term);
    }
    let (left, right) = items.split_at(1 << (items.len() - 1).ilog2());
    match (tree_sum(left, term), tree_sum(right, term)) {
        (Some(left), Some(right)) => Some(left + right),
        (left, right) => left.or(right),
    }
}

/// `prefix(m) = prefix(m - low) + the tree sum of the last low items` for `m` from 1, where `low`
/// is the lowest set bit of `m`.
pub fn tree_prefixes(items: &[f32]) -> impl Iterator<Item = f32> {
    // By the position of that bit, both values for the latest `m` that had it.
    let (mut tree_sums, mut prefixes) = ([0.0; 64], [0.0; 64]);
    let level_of = |m: usize| m.trailing_zeros() as usize;
    items.iter().zip(1usize..).map(move |(&item, m)| {
        let level = level_of(m);
        tree_sums[level] = tree_sums[..level]
            .iter()
            .fold(item, |right, left| left + right);
        prefixes[level] = match m - (1 << level) {
            0 => tree_sums[level],
            earlier => prefixes[level_of(earlier)] + tree_sums[level],
        };
        prefixes[level]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adding 1 to it changes nothing, but adding 2 does.
    const BIG: f32 = (1 << 24) as f32;

    #[test]
    fn neighbours_are_added_first() {
        let items = [BIG, 1.0, 1.0, 1.0];
        assert_eq!(tree_sum(&items, Some), Some(BIG + 2.0));
        assert_eq!(
            tree_prefixes(&items).collect::<Vec<_>>(),
            [BIG, BIG, BIG, BIG + 2.0]
        );
    }

    #[test]
    fn holes_keep_their_positions() {
        let positive = |item: f32| (item > 0.0).then_some(item);
        assert_eq!(tree_sum(&[BIG, -1.0, 1.0, 1.0], positive), Some(BIG + 2.0));
        assert_eq!(tree_sum(&[-1.0], positive), None);
    }
}
