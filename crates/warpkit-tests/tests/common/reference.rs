//! The grouping of reductions and scans, stated sequentially.

/// One level up: positions `2i` and `2i + 1` combine, and an item with no partner moves up unchanged.
fn level_above<T: Copy>(level: &[Option<T>], op: &impl Fn(T, T) -> T) -> Vec<Option<T>> {
    level
        .chunks(2)
        .map(|pair| pair.iter().flatten().copied().reduce(op))
        .collect()
}

/// The reduction of positions of which some are holes.
pub fn reduce_with_holes<T: Copy>(items: &[Option<T>], op: impl Fn(T, T) -> T) -> Option<T> {
    let mut level = items.to_vec();
    while level.len() > 1 {
        level = level_above(&level, &op);
    }
    level.pop().flatten()
}

pub fn reduce<T: Copy>(items: &[T], op: impl Fn(T, T) -> T) -> Option<T> {
    reduce_with_holes(&items.iter().copied().map(Some).collect::<Vec<_>>(), op)
}

/// `prefix(0)` to `prefix(len)`.
pub fn prefixes<T: Copy>(items: &[T], init: Option<T>, op: impl Fn(T, T) -> T) -> Vec<Option<T>> {
    let mut levels = vec![items.iter().copied().map(Some).collect::<Vec<_>>()];
    while let Some(top) = levels.last().filter(|top| top.len() > 1) {
        levels.push(level_above(top, &op));
    }
    let mut prefix = vec![init];
    for m in 1..=items.len() {
        let level = m.trailing_zeros();
        let block = levels[level as usize][(m >> level) - 1];
        prefix.push(
            [prefix[m - (1 << level)], block]
                .into_iter()
                .flatten()
                .reduce(&op),
        );
    }
    prefix
}

pub fn inclusive_scan<T: Copy>(items: &[T], op: impl Fn(T, T) -> T) -> Vec<T> {
    prefixes(items, None, op).into_iter().flatten().collect()
}

pub fn exclusive_scan<T: Copy>(items: &[T], init: T, op: impl Fn(T, T) -> T) -> Vec<T> {
    prefixes(items, Some(init), op)
        .into_iter()
        .flatten()
        .take(items.len())
        .collect()
}
