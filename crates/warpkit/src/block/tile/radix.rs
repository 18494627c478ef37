//! Counting a tile's items by digits: histograms, ranks and the radix sort.

use super::{Layout, Table, Tile};
use crate::{
    Atomic, Unary, Value,
    block::ranking::Ranking,
    device,
    lang::{order::key_byte, raw::*},
    op,
    warp::{self, example::example},
};
use std::sync::atomic::Ordering::Relaxed;

const MOST_DIGIT_BITS: u32 = 8;

#[device]
impl<T: Value> Tile<T> {
    /// How many items fall in each of `bins`, which is a constant. Items whose bin is past the last
    /// are not counted. The result is blocked.
    #[doc = example!(2 threads, "[3, 25, 7, 99, 21]" => "u32" "[2, 0, 2]": "let tile = block::Layout::blocked(3).load(input);", "tile.histogram(3, op!(|v: u32| v as usize / 10)).store(out);")]
    #[track_caller]
    pub fn histogram(self, bins: usize, bin: impl Unary<T, Output = usize>) -> Tile<u32> {
        require(
            bins > 0,
            b"the number of bins must be a constant above zero",
        );
        let team = self.team();
        let layout = Layout::blocked(bins.div_ceil(team.size())).for_team(team);
        let counts = team.memory::<u32>(layout.capacity());
        let (table, all) = (Table::aligned(counts), layout.capacity() as u32);
        // SAFETY: there is a counter for each bin.
        unsafe {
            table.write(layout, all, registers(0, layout.per_thread()));
            team.sync();
            self.map(bin).for_each(op!(|bin: usize| if bin < bins {
                counts.cast::<Atomic<u32>>().get(bin).fetch_add(1, Relaxed);
            }));
            team.sync();
            Tile::of(layout, bins as u32, table.read(layout, all))
        }
    }

    /// The position that each item would have after a stable sort by the low `bits` of its `digit`.
    /// `bits` is a constant up to 8. A warp-striped tile needs no exchange.
    #[doc = example!(2 threads, "[13, 22, 31, 40]" => "usize" "[2, 0, 3, 1]": "let tile = block::Layout::blocked(3).load(input);", "tile.radix_ranks(1, op!(|v: u32| v % 2)).store(out);")]
    #[track_caller]
    pub fn radix_ranks(self, bits: u32, digit: impl Unary<T, Output = u32>) -> Tile<usize> {
        require(
            bits <= MOST_DIGIT_BITS,
            b"the bits in a digit must be a constant, up to 8",
        );
        let digits = self
            .map(digit)
            .map_all(op!(|digit: u32| digit & ((1 << bits) - 1)));
        let ranks = digits.rearrange(self.warp_striped()).rank_digits(bits);
        ranks
            .rearrange(self.layout())
            .map_all(op!(|rank: u32| rank as usize))
    }

    /// A stable radix sort by the low `bits` of each item's `key`, as they are in an unsigned
    /// integer of the same order. `bits` is a constant, and in a block each 8 cost a pass.
    #[doc = example!(2 threads, "[0x31, 0x10, 0x21, 0x40]" => "u32" "[0x10, 0x40, 0x31, 0x21]": "let mut tile = block::Layout::blocked(3).load(input);", "tile.radix_sort_by_key(4, op!(|v: u32| v));", "tile.store(out);")]
    #[track_caller]
    pub fn radix_sort_by_key<F: Unary<T>>(&mut self, bits: u32, key: F) {
        let key_bits = const { 8 * F::Output::__FACTS.key_bytes as u32 };
        require(
            bits <= key_bits,
            b"the bits to sort by must be a constant, and no more than the key has",
        );
        let (layout, striped, team) = (self.layout(), self.warp_striped(), self.team());
        let mut items = self.rearrange(striped).items;
        let (len, all) = (self.len, layout.capacity() as u32);
        let (step, digit_bits) = (self.digit_bits(), self.digit_bits().min(bits));
        let table = Table::in_shared(
            team.memory(Table::<T>::room(striped, layout)),
            striped,
            layout,
        );

        let mut shift = 0;
        loop {
            let (tile, at) = (Self::of(striped, len, array_items(&items)), shift);
            let is_whole = bits.is_multiple_of(step) & (bits > 0);
            let mask = (1 << select(is_whole, step, step.min(bits - at))) - 1;
            let digits = tile
                .map(key)
                .map_all(op!(|key: F::Output| key_digit(key, at, step) & mask));
            let ranks = digits.rank_digits(digit_bits);
            // SAFETY: the table has room for the layout.
            unsafe {
                #[unroll]
                for at in 0..striped.per_thread() {
                    // A rank is too high only if a thread has ended on a fault.
                    table.put(ranks.items()[at].min(all - 1), tile.items()[at]);
                }
                team.sync();
                shift += step;
                if shift >= bits {
                    self.items = to_array(table.read(layout, all));
                    return;
                }
                items = to_array(table.read(striped, all));
            }
        }
    }

    /// The bits of a key that one pass takes. Few threads would each have too many bins for a byte.
    pub(super) fn digit_bits(self) -> u32 {
        select(
            self.team().size() > warp::SIZE,
            MOST_DIGIT_BITS,
            MOST_DIGIT_BITS / 2,
        )
    }

    fn warp_striped(self) -> Layout {
        Layout::warp_striped(self.per_thread()).for_team(self.team())
    }
}

#[device]
impl Tile<u32> {
    /// The tile is warp-striped, and its digits fit `bits`. What lies past its length stays last.
    fn rank_digits(self, bits: u32) -> Self {
        let (team, digits) = (self.team(), self.pad((1 << bits) - 1));
        // SAFETY: the memory is as `new` asks, and the caller sees to the digits.
        let ranking = unsafe { Ranking::new(team, bits, team.memory(Ranking::room(team, bits))) };
        #[unroll]
        for at in 0..self.per_thread() {
            ranking.count(digits.items()[at]);
        }
        ranking.open(ranking.totals());
        let ranks = registers(0, self.per_thread());
        #[unroll]
        for at in 0..ranks.len() {
            ranks[at] = ranking.take(digits.items()[at]);
        }
        self.with(ranks)
    }
}

/// The `bits` of a key from `shift` on, which is a multiple of them. They are a byte or half of one.
#[device]
pub(super) fn key_digit<K: Value>(key: K, shift: u32, bits: u32) -> u32 {
    let in_byte = select(bits < u8::BITS, shift % u8::BITS, 0);
    key_byte(key, shift / u8::BITS) >> in_byte & ((1 << bits) - 1)
}
