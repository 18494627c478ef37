//! Every strategy against a model of memory and streams.

mod model;

use model::{Card, STREAMS, Streams, model, reset};
use proptest::{prelude::*, test_runner::RngSeed};
use std::ops::Range;
use warpkit::__testing::books::{Strategy, *};

const MIB: usize = 1 << 20;
const PAGE: usize = 2 * MIB;
const BUDGET: usize = 48 * MIB;

type Books<S> = Ledger<S, Streams>;

fn paged(budget: usize) -> Books<Paged> {
    Ledger::new(Paged::new(Box::new(Card), PAGE, budget), budget)
}

fn buddies(budget: usize) -> Books<Buddies> {
    Ledger::new(Buddies::new(Box::new(Card), budget), budget)
}

fn allocate<S: Strategy>(books: &mut Books<S>, bytes: usize, stream: usize) -> Option<Extent> {
    let follow = |work: &Streams| work.precede(stream);
    let found = books.allocate(bytes, stream as u64, &follow, &mut Streams::default());
    found.unwrap()
}

fn range(extent: Extent) -> Range<usize> {
    extent.address..extent.address + extent.bytes
}

/// Frees a block after a step of `user` on it.
fn free_after<S: Strategy>(books: &mut Books<S>, extent: Extent, home: usize, user: usize) {
    model(|it| it.step(user, range(extent)));
    books.free(extent, home as u64, &mut Streams([user].into()));
}

#[derive(Clone, Debug)]
enum Action {
    Allocate {
        bytes: usize,
        stream: usize,
    },
    Read {
        block: usize,
        stream: usize,
    },
    Write {
        block: usize,
        stream: usize,
    },
    Free {
        block: usize,
    },
    Finish {
        stream: usize,
    },
    ToggleClosed {
        stream: usize,
    },
    Capture {
        stream: Option<usize>,
    },
    Trim,
    Count,
    /// Frees a block, and asks for its size again.
    Repeat {
        block: usize,
        stream: usize,
    },
}

/// `most` is the largest request.
fn actions(most: usize) -> impl proptest::strategy::Strategy<Value = Vec<Action>> {
    use proptest::strategy::Strategy as _;
    let (stream, block) = (|| 1..=STREAMS, || 0..1000usize);
    let bytes = (0..=most, 0..32u32).prop_map(|(bytes, shift)| bytes >> shift.saturating_sub(12));
    let action = prop_oneof![
        20 => (bytes, stream()).prop_map(|(bytes, stream)| Action::Allocate { bytes, stream }),
        3 => (block(), stream()).prop_map(|(block, stream)| Action::Read { block, stream }),
        3 => (block(), stream()).prop_map(|(block, stream)| Action::Write { block, stream }),
        16 => block().prop_map(|block| Action::Free { block }),
        2 => stream().prop_map(|stream| Action::Finish { stream }),
        1 => stream().prop_map(|stream| Action::ToggleClosed { stream }),
        1 => proptest::option::of(stream()).prop_map(|stream| Action::Capture { stream }),
        1 => Just(Action::Trim),
        6 => Just(Action::Count),
        6 => (block(), stream()).prop_map(|(block, stream)| Action::Repeat { block, stream }),
    ];
    proptest::collection::vec(action, 0..250)
}

/// Checks each action against the model, and leaves everything freed. `must_fit` says, from the
/// live blocks, whether a request may not fail.
fn check<S: Strategy>(
    books: &mut Books<S>,
    actions: &[Action],
    must_fit: impl Fn(&[Extent], usize) -> bool,
) {
    let (mut live, mut users, mut peak) = (Vec::new(), Vec::<(usize, Streams)>::new(), 0);
    let mut pending: Vec<_> = actions.iter().rev().cloned().collect();
    while let Some(action) = pending.pop() {
        let bytes = live.iter().map(|it: &Extent| it.bytes).sum();
        peak = peak.max(bytes);
        match action {
            Action::Allocate { bytes, stream } => {
                let Some(extent) = allocate(books, bytes, stream) else {
                    assert!(model(|it| it.captured.is_some()) || !must_fit(&live, bytes));
                    continue;
                };
                let new = range(extent);
                assert!(extent.bytes >= bytes.max(1) && extent.address.is_multiple_of(ALIGN));
                let mut others = live.iter().copied().map(range);
                assert!(others.all(|it| it.end <= new.start || new.end <= it.start));
                model(|model| {
                    model.assert_backed(&new);
                    model.assert_follows_all_uses(stream, &new);
                    model.step(stream, new);
                });
                live.push(extent);
                users.push((stream, Streams([stream].into())));
            }
            Action::Read { block, stream } | Action::Write { block, stream } => {
                let Some(at) = block.checked_rem(live.len()) else {
                    continue;
                };
                let users = &mut users[at].1;
                if matches!(action, Action::Write { .. }) && users.precede(stream) {
                    users.0.clear();
                }
                users.0.insert(stream);
                model(|it| it.step(stream, range(live[at])));
            }
            Action::Free { block } => {
                if let Some(at) = block.checked_rem(live.len()) {
                    let (home, mut users) = users.swap_remove(at);
                    books.free(live.swap_remove(at), home as u64, &mut users);
                }
            }
            Action::Finish { stream } => model(|it| it.follow(0, stream)),
            Action::ToggleClosed { stream } => model(|it| it.closed[stream] ^= true),
            Action::Capture { stream } => model(|it| it.captured = stream),
            Action::Trim => books.trim(),
            Action::Count => {
                let (now, used) = (books.statistics(), model(|it| it.used));
                assert_eq!((now.live, now.peak, now.reserved), (bytes, peak, used));
                assert!(now.largest_free_block <= now.reserved - now.live);
            }
            Action::Repeat { block, stream } => {
                if let Some(bytes) = block.checked_rem(live.len()).map(|at| live[at].bytes) {
                    pending.extend([Action::Allocate { bytes, stream }, Action::Free { block }]);
                }
            }
        }
        assert!(model(|it| it.used) <= BUDGET);
    }
    model(|it| it.captured = None);
    for (extent, (home, mut users)) in live.into_iter().zip(users) {
        model(|it| it.assert_backed(&range(extent)));
        books.free(extent, home as u64, &mut users);
    }
}

/// The largest block can be had again, and then nothing is left behind.
fn assert_merges_back<S: Strategy>(mut books: Books<S>, largest: usize) {
    let all = allocate(&mut books, largest, 1).expect("free memory is stranded");
    model(|it| it.assert_follows_all_uses(1, &range(all)));
    free_after(&mut books, all, 1, 1);
    books.trim();
    let now = books.statistics();
    assert_eq!((now.live, now.reserved, model(|it| it.used)), (0, 0, 0));
}

/// The budget is the limit, or else the card is.
fn card() -> impl proptest::strategy::Strategy<Value = usize> {
    prop_oneof![Just(2 * BUDGET), Just(32 * MIB)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_pool_fails_only_when_live_blocks_hold_its_pages(actions in actions(12 * MIB), card in card()) {
        reset(card);
        let (mut books, limit) = (paged(BUDGET), card.min(BUDGET));
        check(&mut books, &actions, |live, bytes| {
            let pages = live.iter().flat_map(|it| it.address / PAGE..range(*it).end.div_ceil(PAGE));
            let held = pages.collect::<std::collections::BTreeSet<_>>().len();
            held + bytes.max(1).div_ceil(PAGE) <= limit / PAGE
        });
        assert_merges_back(books, limit);
    }

    #[test]
    fn the_cache_fails_only_when_its_limit_is_live(actions in actions(12 * MIB), card in card()) {
        reset(card);
        let (mut books, limit) = (Ledger::new(Bins::new(Box::new(Card)), BUDGET), card.min(BUDGET));
        check(&mut books, &actions, |live, bytes| {
            live.iter().map(|it| it.bytes).sum::<usize>() + bytes + bytes / 8 + ALIGN <= limit
        });
        assert_merges_back(books, limit);
    }

    #[test]
    fn the_buddy_fails_only_when_no_aligned_range_is_free(actions in actions(12 * MIB)) {
        reset(BUDGET);
        let mut books = buddies(BUDGET);
        check(&mut books, &actions, |live, bytes| {
            let (size, base) = (bytes.max(ALIGN).next_power_of_two(), model(|it| it.lowest_address()));
            let is_free = |start| live.iter().all(|it| range(*it).end <= start || start + size <= it.address);
            (0..BUDGET / size).any(|at| is_free(base + at * size))
        });
        assert_merges_back(books, 32 * MIB);
    }

    #[test]
    fn fixed_blocks_fail_only_when_all_are_live(actions in actions(3 * MIB), card in card()) {
        reset(card);
        let mut books = Ledger::new(Slabs::new(Box::new(Card), 3 * MIB), BUDGET);
        check(&mut books, &actions, |live, _| live.len() < card.min(BUDGET) / (3 * MIB));
        assert_merges_back(books, 3 * MIB);
    }
}

#[test]
fn a_stream_grows_rather_than_wait_for_another_until_that_is_done() {
    reset(BUDGET);
    let mut books = paged(BUDGET);
    let first = allocate(&mut books, 8 * MIB, 1).unwrap();
    free_after(&mut books, first, 1, 1);
    assert_ne!(
        allocate(&mut books, 8 * MIB, 2).unwrap().address,
        first.address
    );
    model(|it| it.follow(0, 1));
    assert_eq!(
        allocate(&mut books, 8 * MIB, 2).unwrap().address,
        first.address
    );
}

#[test]
fn a_producer_takes_back_what_it_passed_on() {
    reset(BUDGET);
    let mut books = paged(BUDGET);
    for _ in 0..10 {
        let block = allocate(&mut books, 4 * MIB, 1).unwrap();
        model(|it| it.assert_follows_all_uses(1, &range(block)));
        free_after(&mut books, block, 1, 2);
    }
    assert_eq!(books.statistics().reserved, 4 * MIB);
}

#[test]
fn a_block_that_grows_extends_the_room_of_the_last() {
    reset(BUDGET);
    let mut books = paged(BUDGET);
    for mebibytes in 1..=20 {
        let block = allocate(&mut books, mebibytes * MIB, 1).unwrap();
        free_after(&mut books, block, 1, 1);
    }
    assert_eq!(books.statistics().reserved, 20 * MIB);
}

/// The share of the budget that is live at the first failure of the manual's churn.
fn churn<S: Strategy>(make: fn(usize) -> Books<S>, size: fn(&mut fastrand::Rng) -> usize) -> f64 {
    const BUDGET: usize = 64 << 30;
    reset(BUDGET);
    let (mut books, mut rng, mut live) = (make(BUDGET), fastrand::Rng::with_seed(1), Vec::new());
    loop {
        if rng.f64() < 0.505 {
            let bytes = size(&mut rng);
            let Some(extent) = allocate(&mut books, bytes, 1) else {
                return live.iter().map(|(_, bytes)| bytes).sum::<usize>() as f64 / BUDGET as f64;
            };
            live.push((extent, bytes));
        } else if !live.is_empty() {
            let (extent, _) = live.swap_remove(rng.usize(..live.len()));
            books.free(extent, 1, &mut Streams([1].into()));
        }
    }
}

#[test]
fn under_churn_the_pool_holds_95_percent_and_the_buddy_90_of_powers_of_two() {
    let pool = churn(paged, |rng| (8.0 + 20.0 * rng.f64()).exp2() as usize);
    let buddy = churn(buddies, |rng| 1 << rng.u32(8..=28));
    assert!(pool >= 0.95 && buddy >= 0.90, "{pool}, {buddy}");
}
