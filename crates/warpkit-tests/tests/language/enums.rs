//! Field-less enums.

use crate::support::*;
use warpkit::{Error, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
enum Suit {
    Clubs,
    Diamonds,
    Hearts,
    Spades,
}
const SUITS: [Suit; 4] = [Suit::Hearts, Suit::Clubs, Suit::Spades, Suit::Diamonds];

/// Declared out of order, and with gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
#[repr(i64)]
enum Level {
    High = 1 << 40,
    Low = -3,
    Next,
    Zero = 0,
    Least = i64::MIN,
}
const LEVELS: [Level; 5] = [
    Level::High,
    Level::Low,
    Level::Next,
    Level::Zero,
    Level::Least,
];

/// A `Value` but no `Item`, and with no comparisons.
#[derive(Clone, Copy, Debug, Value)]
enum Status {
    Found = 200,
    Missing = 404,
    Below = -1,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Only {
    One = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Card {
    suit: Suit,
    rank: u16,
    only: Only,
}

#[device]
impl Suit {
    fn next(self) -> Self {
        match self {
            Self::Clubs => Self::Diamonds,
            Self::Diamonds => Self::Hearts,
            Self::Hearts => Self::Spades,
            Self::Spades => Self::Clubs,
        }
    }

    fn is_red(&self) -> bool {
        use Suit::*;
        matches!(self, Diamonds | Hearts)
    }
}

#[test]
fn patterns_comparisons_and_casts() {
    same(
        pairs(&SUITS, &SUITS),
        op!(|(a, b): (Suit, Suit)| {
            let mut turned = a;
            while turned != b {
                turned = turned.next();
            }
            let Suit::Clubs = a else {
                let both = if let (Suit::Hearts, Suit::Clubs | Suit::Spades) = (a, b) {
                    9
                } else {
                    b as u8
                };
                return (
                    turned,
                    [a == b, a < b, &a >= &b, a.is_red(), SUITS[1..].contains(&a)],
                    both,
                );
            };
            (Suit::Spades, [b > Suit::Diamonds; 5], Suit::Hearts as u8)
        }),
    );
    same(
        pairs(&LEVELS, &LEVELS),
        op!(|(a, b): (Level, Level)| {
            let casts = (a as i8, a as u32, a as i64, b as u128, b as i128);
            (
                casts,
                [a == b, a <= b, a != Level::Zero, matches!(b, Level::Next)],
                if a > b { a } else { b },
            )
        }),
    );
}

#[test]
fn as_fields_and_captures() {
    let cards = SUITS.map(|suit| Card {
        suit,
        rank: 3,
        only: Only::One,
    });
    for (trump, status) in [
        (Suit::Spades, Status::Below),
        (Suit::Clubs, Status::Missing),
    ] {
        same(
            cards,
            op!(|mut card: Card| {
                card.suit = if card.suit == trump {
                    card.suit.next()
                } else {
                    trump
                };
                card.rank += card.only as u16;
                let status = if card.suit.is_red() {
                    Status::Found
                } else {
                    status
                };
                (
                    card,
                    card.only == Only::One,
                    status as i32,
                    matches!(status, Status::Missing),
                )
            }),
        );
    }
}

#[test]
fn as_keys() {
    for device in devices().into_iter().chain([Device::cpu()]) {
        let mut host = pairs(&LEVELS, &SUITS);
        let mut keys = device.upload(&host).unwrap();
        keys.sort().unwrap();
        host.sort();
        assert_eq!(keys.to_vec().unwrap(), host);
        let statuses = device.range(0u32..2).map(op!(|at: u32| if at == 0 {
            Status::Found
        } else {
            Status::Below
        }));
        assert!(matches!(
            statuses.min().unwrap().get(),
            Ok(Some(Status::Below))
        ));
    }
}

#[kernel]
fn after_a_failure(out: &mut [i32], fails: impl Unary<u32, Output = Status>) {
    let status = fails(0);
    out[0] = status as i32;
    out[1] = matches!(status, Status::Found) as i32;
}

#[test]
fn zeros_are_a_variant() {
    for device in devices() {
        assert_eq!(
            device.zeros(1).unwrap().to_vec(),
            Ok(vec![(Suit::Clubs, Level::Zero, Only::One)])
        );
        let mut out = device.zeros(2).unwrap();
        let fails = op!(|x: u32| if 1 / x > 0 {
            Status::Missing
        } else {
            Status::Below
        });
        after_a_failure(&mut out, fails)
            .threads(1)
            .launch()
            .unwrap();
        assert!(matches!(device.wait(), Err(Error::Fault { .. })));
        assert_eq!(out.to_vec().unwrap(), [200, 1]);
    }
}

#[test]
fn a_comparison_written_by_hand_is_refused() {
    #[derive(Clone, Copy, Value)]
    enum Loose {
        This,
        That,
    }
    impl PartialEq for Loose {
        fn eq(&self, _: &Self) -> bool {
            true
        }
    }
    let device = &devices()[0];
    let matched = run(
        device,
        &[Loose::That],
        op!(|it: Loose| matches!(it, Loose::This)),
    );
    assert_eq!(matched, Ok(vec![false]));
    let error = run(device, &[Loose::That], op!(|it: Loose| it == Loose::This)).unwrap_err();
    assert!(
        error.to_string().contains("derive its `PartialEq`"),
        "{error}"
    );
}
