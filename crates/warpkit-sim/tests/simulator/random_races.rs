//! The race check against plain vector clocks, on random programs.

use crate::support::*;
use fastrand::Rng;
use warpkit_ir::{
    Instruction::{BarrierArrive, BarrierInit, BarrierWait, WarpBarrier},
    *,
};

const THREADS: usize = 64;
/// Those that touch memory: some pair of them is in each size of group.
const ACTORS: [usize; 7] = [0, 1, 2, 5, 17, 32, 33];

/// Works out a program's races as it is written.
struct Reference {
    /// For each thread, the time before which it knows each other's accesses.
    clocks: [[usize; THREADS]; THREADS],
    /// The thread of each, and whether it writes. Its index is its time.
    accesses: Vec<(usize, bool)>,
}

impl Reference {
    fn would_race(&self, thread: usize, writes: bool) -> bool {
        let mut earlier = self.accesses.iter().enumerate();
        earlier
            .any(|(time, &(other, wrote))| (writes || wrote) && time >= self.clocks[thread][other])
    }

    fn access(&mut self, thread: usize, writes: bool) {
        self.accesses.push((thread, writes));
        self.clocks[thread][thread] = self.accesses.len();
    }

    fn tell(&mut self, senders: &[usize], receivers: &[usize]) {
        for about in ACTORS {
            let known = senders
                .iter()
                .map(|&it| self.clocks[it][about])
                .max()
                .unwrap();
            for &receiver in receivers {
                self.clocks[receiver][about] = known.max(self.clocks[receiver][about]);
            }
        }
    }
}

/// Writes a program whose accesses are all ordered, but perhaps for the last. Says whether that races.
fn write_program(k: &mut Writer, rng: &mut Rng) -> bool {
    let mut reference = Reference {
        clocks: [[0; THREADS]; THREADS],
        accesses: Vec::new(),
    };
    let item = Address::from(if rng.bool() { k.global() } else { k.shared(4) });
    let (flags, barriers) = (k.shared(4 * THREADS), k.shared(8 * THREADS));
    let (flag, barrier) = (k.item(flags, k.thread, 4), k.item(barriers, k.thread, 8));
    let (steps, kinds) = (rng.usize(..THREADS), if rng.bool() { 6 } else { 9 });
    k.in_thread(0, |k| k.store(item, int(0), PLAIN));
    k.store(flag, int(0), PLAIN);
    k.push(BarrierInit {
        barrier,
        count: int(1),
    });
    k.barrier();
    let access = |k: &mut Writer, thread: usize, writes| {
        k.in_thread(thread as u32, |k| match writes {
            true => k.store(item, int(1), PLAIN),
            false => _ = k.load(Ty::U32, item, PLAIN),
        })
    };
    for step in 0..steps {
        let [thread, other] = [(); 2].map(|()| rng.choice(ACTORS).unwrap());
        match rng.u32(..kinds) {
            0..3 => {
                let writes = rng.u32(..3) == 0;
                if !reference.would_race(thread, writes) {
                    reference.access(thread, writes);
                    access(k, thread, writes);
                }
            }
            3..6 => {
                let lanes = 2 << rng.usize(..6);
                let group: Vec<_> = (0..THREADS)
                    .filter(|it| it / lanes == thread / lanes)
                    .collect();
                reference.tell(&group, &group);
                let index = k.op(Op::Div, k.thread, lanes as u32);
                let takes_part = k.op(Op::Eq, index, (thread / lanes) as u32);
                k.when(takes_part, |k| match lanes {
                    THREADS => k.barrier(),
                    _ => k.push(WarpBarrier {
                        lanes: lanes as u32,
                    }),
                });
            }
            6 => {
                reference.tell(&[thread], &[other]);
                let (barrier, parity) = (Address::from(barriers).plus(8 * step), int(0));
                k.in_thread(thread as u32, |k| k.push(BarrierArrive { barrier }));
                k.in_thread(other as u32, |k| k.push(BarrierWait { barrier, parity }));
            }
            _ => {
                reference.tell(&[thread], &[other]);
                let flag = Address::from(flags).plus(4 * step);
                k.in_thread(thread as u32, |k| k.store(flag, int(1), ATOMIC));
                k.in_thread(other as u32, |k| _ = k.await_flag(flag));
            }
        }
    }
    let (thread, writes) = (rng.choice(ACTORS).unwrap(), rng.u32(..4) != 0);
    access(k, thread, writes);
    reference.would_race(thread, writes)
}

#[test]
fn a_race_is_found_exactly_when_there_is_one() {
    let mut racy = 0;
    for seed in 0..1000 {
        let mut races = false;
        let kernel = kernel(THREADS, |k| {
            races = write_program(k, &mut Rng::with_seed(seed))
        });
        let outcome = run(&kernel, 1, &mut [Buffer::zeros(1)], seed);
        assert_eq!(outcome.is_err(), races, "seed {seed}: {outcome:?}");
        if races {
            finding(outcome, "race");
            racy += 1;
        }
    }
    assert!((200..800).contains(&racy), "{racy} programs race");
}
