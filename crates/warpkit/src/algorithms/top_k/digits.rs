//! Selection among keys of up to 8 bytes, as [words](super::word).
//!
//! For a small `k`, a [bound](super::bound) leaves a few finalists to rank. Otherwise, or if it leaves
//! too many, the cut is found digit by digit, in a number of rounds that the width of a key limits.

use super::{
    contest::{Method, Shape},
    finalists::Finalists,
    outlet::{Podium, Winner},
    passes::Words,
    row::Row,
    rule::Natural,
    spread::Spread,
    word::{Word, word_of},
};
use crate::{
    Value, cluster, device,
    iter::{Feed, Sink},
    op,
};
use std::cmp::Reverse;

/// Past this many finalists for each winner, and some more, digits are quicker than ranking them.
const MOST_FINALISTS_PER_WINNER: u32 = 4;
const SPARE_FINALISTS: u32 = 16;

#[derive(Clone, Copy, Value)]
pub(super) struct ByDigits<W> {
    /// It only names a type that holds a key.
    pub word: W,
    /// Only if a row has several parts.
    pub spread: Spread,
}

#[device]
impl<T: Value, W: Word> Method<T> for ByDigits<W> {
    unsafe fn settle<F: Feed<Element = T>, K: Sink<Option<Winner>>>(
        self,
        arrival: cluster::Arrival,
        (row, podium): (Row<F>, Podium<K>),
        shape: Shape,
    ) {
        let words = Words::<F, W>::new(row, shape);
        cluster::wait(arrival);
        let (mut tiles, mut earlier) = ((0, row.tiles()), (0, 0));
        // SAFETY: all threads of the cluster take the same path. The finalists have room for the
        // winners, and no place is given past the end that is named.
        unsafe {
            let finalists = Finalists::new(shape.finalists.max(1));
            let place = op!(|(place, slot): (u32, u32)| match shape.finalists {
                0 => row.award(podium, place, slot),
                _ => finalists.enter(place, slot),
            });
            let (mut most, mut count) = (row.winners, u32::MAX);
            if shape.is_bounded {
                most = (MOST_FINALISTS_PER_WINNER * most + SPARE_FINALISTS)
                    .min(shape.finalists as u32);
                if shape.enters_unordered {
                    finalists.open();
                    let (wins, ties) = words.standings(0, words.bound());
                    count = finalists.crowd_in(wins | ties, shape.form.tile);
                } else {
                    count = words.admit((tiles, earlier), (words.bound(), most), place);
                    cluster::sync();
                }
            }
            if !shape.is_bounded | (count > most) {
                let cut;
                if shape.parts == 1 {
                    cut = words.exact_cut();
                } else {
                    tiles = self.spread.tiles(row.tiles(), shape);
                    let Some(found) = self.spread.take_step(words, tiles, shape) else {
                        return;
                    };
                    (cut, earlier) = found;
                }
                count = words.admit((tiles, earlier), (cut, most), place).min(most);
                if shape.finalists > 0 {
                    cluster::sync();
                }
            }
            if shape.finalists > 0 {
                let score = op!(|key: T| Reverse(word_of::<T, W>(key)));
                finalists.award(count, (row, podium), (score, Natural(())), shape.is_ranked);
            }
        }
    }
}
