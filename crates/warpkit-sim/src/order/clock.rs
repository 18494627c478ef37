//! Vector clocks over all the threads of a launch.
//!
//! A clock is a tree whose copies share their nodes. A whole block or warp takes one entry, and a
//! join skips what two clocks have in common, so a chain through many blocks stays cheap.

use super::Time;
use std::{ops::Range, rc::Rc};

const FANOUT_LOG2: u32 = 3;
const FANOUT: usize = 1 << FANOUT_LOG2;

/// For each thread's key, the time before which its accesses are known.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

#[derive(Clone, Default)]
struct Node {
    /// Each slot stands for `1 << shift` keys.
    shift: u32,
    /// No time in or below this node is later.
    newest: Time,
    /// What holds for all the keys of a slot.
    times: [Time; FANOUT],
    /// What else holds for some of them, which count from the slot's first.
    below: [Clock; FANOUT],
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the two are copies of one clock.
    pub fn is(&self, other: &Self) -> bool {
        self.address() == other.address()
    }

    #[inline]
    pub fn get(&self, mut key: u64) -> Time {
        let (mut clock, mut time) = (self, 0);
        while let Some(node) = &clock.0
            && key >> node.shift < FANOUT as u64
        {
            let slot = (key >> node.shift) as usize;
            (clock, time) = (&node.below[slot], time.max(node.times[slot]));
            key &= (1 << node.shift) - 1;
        }
        time
    }

    /// Makes the time of each of `keys`, which are not none, at least `time`.
    pub fn raise(&mut self, keys: Range<u64>, time: Time) {
        let last = keys.end - 1;
        let shift = last.max(1).ilog2() / FANOUT_LOG2 * FANOUT_LOG2;
        let root = match self.0.take() {
            Some(root) if root.shift >= shift => root,
            lower => Rc::new(Node::above(Self(lower), shift)),
        };
        let node = Rc::make_mut(self.0.insert(root));
        node.newest = node.newest.max(time);
        for slot in keys.start >> node.shift..=last >> node.shift {
            let (first, size, slot) = (slot << node.shift, 1 << node.shift, slot as usize);
            let part = keys.start.saturating_sub(first)..size.min(keys.end - first);
            if node.times[slot] >= time {
                continue;
            } else if part != (0..size) {
                node.below[slot].raise(part, time);
            } else {
                node.times[slot] = time;
                node.below[slot].0.take_if(|below| below.newest <= time);
            }
        }
    }

    /// Adds all that `other` knows.
    pub fn join(&mut self, other: &Self) {
        if !other.is_empty() && !self.is(other) {
            *self = self.joined(other);
        }
    }

    /// Gives one of the two where it can, so that they go on sharing nodes.
    fn joined(&self, other: &Self) -> Self {
        let (a, b) = match (&self.0, &other.0) {
            (Some(a), Some(b)) if !Rc::ptr_eq(a, b) => (a, b),
            (Some(_), _) => return self.clone(),
            (None, _) => return other.clone(),
        };
        let node = match a.shift.cmp(&b.shift) {
            std::cmp::Ordering::Equal => a.joined(b),
            std::cmp::Ordering::Greater => a.joined(&Node::above(other.clone(), a.shift)),
            std::cmp::Ordering::Less => b.joined(&Node::above(self.clone(), b.shift)),
        };
        let equals = [a, b].into_iter().filter(|it| it.has_same_slots(&node));
        let kept = equals.min_by_key(|it| Rc::as_ptr(it)).cloned();
        Self(Some(kept.unwrap_or_else(|| Rc::new(node))))
    }

    fn newest(&self) -> Time {
        self.0.as_ref().map_or(0, |node| node.newest)
    }

    fn address(&self) -> Option<*const Node> {
        self.0.as_ref().map(Rc::as_ptr)
    }
}

impl Node {
    /// A node with `lower` in its first slot.
    fn above(lower: Clock, shift: u32) -> Self {
        let mut node = Self {
            shift,
            newest: lower.newest(),
            ..Self::default()
        };
        node.below[0] = lower;
        node
    }

    fn joined(&self, other: &Self) -> Self {
        let times: [_; FANOUT] =
            std::array::from_fn(|slot| self.times[slot].max(other.times[slot]));
        let below = std::array::from_fn(|slot| {
            let (a, b) = (&self.below[slot], &other.below[slot]);
            match [a, b].map(|it| it.newest() > times[slot]) {
                [true, true] => a.joined(b),
                [true, false] => a.clone(),
                [false, true] => b.clone(),
                [false, false] => Clock::default(),
            }
        });
        Self {
            shift: self.shift,
            newest: self.newest.max(other.newest),
            times,
            below,
        }
    }

    fn has_same_slots(&self, other: &Self) -> bool {
        let mut pairs = self.below.iter().zip(&other.below);
        self.shift == other.shift && self.times == other.times && pairs.all(|(a, b)| a.is(b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_agree_with_plain_vectors() {
        const KEYS: u64 = 700;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut pairs = vec![(Clock::default(), vec![0; KEYS as usize]); 6];
        for step in 0..3000 {
            let (other, other_times) = pairs[rng.usize(..6)].clone();
            let (clock, times) = &mut pairs[rng.usize(..6)];
            match rng.u32(..10) {
                0 => (*clock, *times) = (Clock::default(), vec![0; KEYS as usize]),
                1..4 => {
                    clock.join(&other);
                    times
                        .iter_mut()
                        .zip(other_times)
                        .for_each(|(a, b)| *a = b.max(*a));
                }
                _ => {
                    let start = rng.u64(..KEYS) >> rng.u32(..8);
                    let (keys, time) = (
                        start..KEYS.min(start + (1 << rng.u32(..9))),
                        step + rng.u32(1..99),
                    );
                    clock.raise(keys.clone(), time);
                    keys.for_each(|key| times[key as usize] = time.max(times[key as usize]));
                }
            }
            assert!(
                (0..KEYS).all(|key| clock.get(key) == times[key as usize]),
                "step {step}"
            );
        }
    }
}
