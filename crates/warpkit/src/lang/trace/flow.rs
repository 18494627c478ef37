//! Branches, loops, calls and failures.

use super::{place::RUN_TIME_REFERENCE, *};
use crate::lang::Traced;
use std::marker::PhantomData;
use warpkit_ir::{Exit, Fault};

/// Every call is inlined, so recursion must end on constants before this depth.
const MOST_NESTED_CALLS: usize = 256;
/// Passes of all the unrolled loops in a kernel.
const MOST_UNROLLED_PASSES: usize = 1 << 16;
/// Passes of one unrolled loop that may be its last. Under a run-time bound, every pass may be.
const MOST_UNROLLED_EXITS: usize = 1 << 12;

/// A path that has reached a join and waits there.
struct Arrival {
    block: usize,
    value: Tree,
    known: Known,
}

/// A run-time loop that is being recorded.
struct Loop {
    top: usize,
    /// What was known before it, less the variables that it has written.
    unchanged: Known,
    /// Joins made from here on lie inside it.
    first_join: usize,
    /// The paths that leave it, each as a join and a position there.
    exits: Vec<(usize, usize)>,
}

#[derive(Default)]
pub(super) struct Flow {
    joins: Vec<Vec<Arrival>>,
    /// For each operator call under way, the join where its failures arrive.
    operators: Vec<usize>,
    loops: Vec<Loop>,
    calls: usize,
    passes: usize,
    /// Whether code is being traced only for its cost.
    weighing: bool,
}

impl Flow {
    pub fn in_operator(&self) -> bool {
        !self.operators.is_empty()
    }

    /// The number of calls under way.
    pub fn depth(&self) -> usize {
        self.calls
    }

    pub fn note_write(&mut self, variable: usize) {
        for enclosing in &mut self.loops {
            enclosing.unchanged.forget(variable);
        }
    }
}

impl Tracer {
    fn join(&mut self) -> usize {
        self.flow.joins.push(Vec::new());
        self.flow.joins.len() - 1
    }

    fn arrive(&mut self, join: usize, value: Tree) {
        if let Some(block) = self.builder.suspend() {
            let (known, at) = (self.known.clone(), self.flow.joins[join].len());
            for left in (self.flow.loops.iter_mut()).filter(|it| join < it.first_join) {
                left.exits.push((join, at));
            }
            self.flow.joins[join].push(Arrival {
                block,
                value,
                known,
            });
        }
    }

    /// Goes on where the paths meet. Numbers on which they agree stay as they are, so constants
    /// survive calls and constant branches.
    fn meet(&mut self, join: usize) -> Option<Tree> {
        let mut arrivals = std::mem::take(&mut self.flow.joins[join]);
        let mut last = arrivals.pop()?;
        self.builder.resume(last.block);
        self.known = last.known;
        if !arrivals.is_empty() {
            let values = arrivals.iter_mut().map(|it| &mut it.value);
            self.make_alike(&mut Vec::from_iter(values.chain([&mut last.value])));
        }
        if arrivals.iter().any(|it| !it.value.is_like(&last.value)) {
            self.refuse(RUN_TIME_REFERENCE);
        }
        if arrivals.is_empty() || !self.live() {
            return Some(last.value);
        }

        let mut paths = vec![(self.builder.suspend()?, last.value.numbers())];
        for arrival in &arrivals {
            self.known.meet(&arrival.known);
            paths.push((arrival.block, arrival.value.numbers()));
        }
        let merged = paths[0].1.iter().enumerate().map(|(at, &number)| {
            let agree = paths.iter().all(|(_, numbers)| numbers[at] == number);
            if agree {
                number
            } else {
                self.builder.register(number.ty()).into()
            }
        });
        let (merged, after): (Vec<_>, _) = (merged.collect(), self.builder.block());
        for (block, numbers) in paths {
            self.builder.enter(block);
            for (&to, from) in merged.iter().zip(numbers) {
                if let Operand::Register(out) = to
                    && to != from
                {
                    self.builder.assign(out, from, self.line);
                }
            }
            self.builder.leave(Exit::Jump(after));
        }
        self.builder.enter(after);
        Some(last.value.with_numbers(merged))
    }

    /// Goes on where `condition` holds, after recording `otherwise`, which must leave.
    fn branch(&mut self, condition: Operand, otherwise: impl FnOnce(&mut Self)) {
        match condition.known() {
            Some(0) => otherwise(self),
            None if self.live() => {
                let (yes, no) = (self.builder.block(), self.builder.block());
                self.builder.leave(Exit::Branch(condition, yes, no));
                self.builder.enter(no);
                otherwise(self);
                self.builder.enter(yes);
            }
            _ => {}
        }
    }

    /// Reports `cause`, and ends the operator call or else the thread.
    fn fail(&mut self, cause: &'static str) {
        self.builder.fault(Fault {
            cause,
            line: self.line,
        });
        match self.flow.operators.last() {
            Some(&failures) => self.arrive(failures, Tree::group([])),
            None => self.end_failed_thread(),
        }
    }

    pub fn check(&mut self, condition: Operand, cause: &'static str) {
        self.branch(condition, |tracer| tracer.fail(cause));
    }
}

/// Records an operator call. One that fails gives zeros, so that its thread can go on to meet the
/// others at their barriers.
pub(crate) fn operator_call(
    twin: fn(Val<()>, Val<()>) -> Val<()>,
    operator: Val<()>,
    arguments: Val<()>,
) -> Val<()> {
    with(|tracer| {
        let failures = tracer.join();
        tracer.flow.operators.push(failures);
    });
    let result = twin(operator.read(), arguments);
    Val::record(|tracer| {
        let join = tracer.flow.operators.pop().expect("pushed above");
        let result = tracer.tree(result);
        for failure in &mut tracer.flow.joins[join] {
            failure.value = result.zeroed();
        }
        tracer.arrive(join, result.clone());
        tracer.meet(join).unwrap_or(result)
    })
}

/// What `code` would cost a thread, as [`Builder::cost_from`] counts. It is traced where no path leads.
pub(crate) fn cost_of(code: &dyn Fn()) -> Option<usize> {
    let (resumed, known, first) = with(|tracer| {
        let (resumed, first) = (tracer.builder.suspend(), tracer.builder.block());
        tracer.builder.enter(first);
        (resumed, tracer.known.clone(), first)
    });
    let weighing = with(|tracer| std::mem::replace(&mut tracer.flow.weighing, true));
    code();
    with(|tracer| {
        tracer.flow.weighing = weighing;
        let cost = tracer.builder.cost_from(first);
        tracer.builder.leave(Exit::Return);
        tracer.known = known;
        if let Some(block) = resumed {
            tracer.builder.resume(block);
        }
        cost
    })
}

pub(crate) fn is_weighing() -> bool {
    with(|tracer| tracer.flow.weighing)
}

pub fn live() -> bool {
    with(|tracer| tracer.live())
}

#[track_caller]
pub fn fail(cause: &'static str) {
    with(|tracer| tracer.fail(cause));
}

#[track_caller]
pub fn assert(condition: Val<bool>, cause: &'static str) -> Val<()> {
    with(|tracer| {
        let condition = tracer.operand(condition);
        tracer.check(condition, cause);
    });
    unit()
}

/// Any variable may change inside a loop, so nothing is known at its top.
pub fn loop_start() {
    with(|tracer| {
        let top = tracer.builder.block();
        if tracer.live() {
            tracer.builder.leave(Exit::Jump(top));
            tracer.builder.enter(top);
        }
        tracer.flow.loops.push(Loop {
            top,
            unchanged: std::mem::take(&mut tracer.known),
            first_join: tracer.flow.joins.len(),
            exits: Vec::new(),
        });
    });
}

/// What the loop did not write is known again after it, such as an enclosing unrolled loop's counter.
pub fn loop_end() {
    with(|tracer| {
        let ended = tracer.flow.loops.pop().expect("`loop_start` came first");
        tracer.builder.leave(Exit::Jump(ended.top));
        for (join, at) in ended.exits {
            tracer.flow.joins[join][at].known.learn(&ended.unchanged);
        }
    });
}

/// Whether the condition of an `#[unroll(if ..)]` holds.
#[track_caller]
pub fn unrolls(condition: Val<bool>) -> bool {
    with(|tracer| {
        let condition = tracer.operand(condition);
        tracer.require_constant(condition, "the condition of `#[unroll]`") != 0
    })
}

/// Whether the unrolled loop that ends at `exit` can come round again.
#[track_caller]
pub fn another_pass<T>(exit: Join<T>) -> bool {
    with(|tracer| {
        tracer.flow.passes += 1;
        if tracer.flow.joins[exit.0].len() > MOST_UNROLLED_EXITS {
            tracer.refuse("`#[unroll]` needs constant bounds");
        } else if tracer.flow.passes > MOST_UNROLLED_PASSES {
            tracer.refuse(format!(
                "`#[unroll]` needs constant bounds, and at most {MOST_UNROLLED_PASSES} passes in a kernel"
            ));
        }
        tracer.live()
    })
}

/// Where paths meet: the end of an `if`, `match`, loop, pass or function.
pub struct Join<T>(usize, PhantomData<fn() -> T>);

impl<T> Copy for Join<T> {}
impl<T> Clone for Join<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Traced> Join<T> {
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self(new_join(), PhantomData)
    }

    /// The end of a function.
    #[track_caller]
    pub fn call() -> Self {
        Self(begin_call(), PhantomData)
    }

    pub fn arrive(self, value: Val<T>) {
        arrive(self.0, retype!(value));
    }

    #[track_caller]
    pub fn end(self) -> Val<T> {
        retype!(meet(self.0, false, dummy_tree::<T>))
    }

    #[track_caller]
    pub fn end_call(self) -> Val<T> {
        retype!(meet(self.0, true, dummy_tree::<T>))
    }
}

// The methods above are compiled for every type, so their work is done here, once.

fn new_join() -> usize {
    with(Tracer::join)
}

#[track_caller]
fn begin_call() -> usize {
    with(|tracer| {
        tracer.flow.calls += 1;
        if tracer.flow.calls > MOST_NESTED_CALLS {
            tracer.refuse("recursion must end on constants, since every call is inlined");
        }
        tracer.join()
    })
}

fn arrive(join: usize, value: Val<()>) {
    with(|tracer| tracer.arrive(join, tracer.tree(value)));
}

#[track_caller]
fn meet(join: usize, ends_call: bool, unreached: fn() -> Tree) -> Val<()> {
    Val::record(|tracer| {
        tracer.flow.calls -= usize::from(ends_call);
        let value = tracer.meet(join).unwrap_or_else(unreached);
        tracer.return_scratch();
        value
    })
}

/// Where the paths meet on which an arm's tests failed.
pub struct Miss(Option<usize>);

impl Miss {
    pub fn new(can_miss: bool) -> Self {
        Self(can_miss.then(new_join))
    }

    /// Misses unless `condition` holds, and says whether there is anything left to record.
    pub fn unless(&self, condition: Val<bool>) -> bool {
        with(|tracer| {
            if let Some(join) = self.0 {
                let condition = tracer.operand(condition);
                tracer.branch(condition, |tracer| tracer.arrive(join, Tree::group([])));
            }
            tracer.live()
        })
    }

    pub fn end(self) {
        with(|tracer| self.0.and_then(|join| tracer.meet(join)));
    }
}
