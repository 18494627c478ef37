//! Choosing experts for tokens, and ordering the work by expert.

mod cpu;
mod gpu;

use crate::{
    Logit, check,
    matrix::{Logits, nothing},
    token::{ordered, unordered},
};
use warpkit::{DeviceKind, Result, num, prelude::*, view::BufferView};

const MOST_EXPERTS: usize = 1024;

/// What turns a token's logits into the weights of its experts. See [`Router`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
#[non_exhaustive]
pub enum Gate {
    /// The softmax over all experts.
    Softmax,
    /// The sigmoid of each logit.
    Sigmoid,
}

/// The router of a mixture of experts. No call waits, and each can be captured in a graph.
///
/// Every device gives the same bits. Ties go to the lowest expert and NaN counts as the greatest, so
/// a token's experts are distinct and in range whatever its logits.
///
/// ```
/// use warpkit::prelude::*;
/// use warpkit_llm::{Gate, Router, dispatch};
///
/// let device = Device::auto()?;
/// let logits = device.upload(&[0.1, 0.6, 0.1, 0.2, 0.4, 0.1, 0.1, 0.4].map(f32::ln))?;
/// let (mut experts, mut weights) = (device.zeros(4)?, device.zeros(4)?);
/// let router = Router::new(Gate::Softmax, 2).renormalized();
/// router.route(logits.view([2, 4])?, None, &mut experts, &mut weights)?;
/// assert_eq!(experts.to_vec()?, [1, 3, 0, 3]);
/// assert!((weights.to_vec()?[0] - 0.75).abs() < 1e-6);
///
/// let (mut order, mut offsets) = (device.zeros(4)?, device.zeros(5)?);
/// dispatch(&experts, &mut order, &mut offsets)?;
/// assert_eq!((order.to_vec()?, offsets.to_vec()?), (vec![2, 0, 1, 3], vec![0, 1, 2, 2, 4]));
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Value)]
#[must_use]
pub struct Router {
    gate: Gate,
    top_k: usize,
    renormalizes: bool,
    scale: f32,
    groups: usize,
    kept_groups: usize,
}

impl Router {
    /// Sends each token to `top_k` experts: from 1 to 32.
    pub fn new(gate: Gate, top_k: usize) -> Self {
        Self {
            gate,
            top_k,
            renormalizes: false,
            scale: 1.0,
            groups: 1,
            kept_groups: 1,
        }
    }

    /// Divides the weights of a token's experts by their sum.
    pub fn renormalized(self) -> Self {
        Self {
            renormalizes: true,
            ..self
        }
    }

    /// Multiplies the weights by `scale`, last of all.
    pub fn scaled(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Divides the experts into up to 32 equal `groups` of consecutive ones, and chooses only from a
    /// token's best `kept` groups. A group is as good as its best expert or, with a bias, as the sum
    /// of its best two.
    pub fn grouped(self, groups: usize, kept: usize) -> Self {
        Self {
            groups,
            kept_groups: kept,
            ..self
        }
    }

    /// Gives each row of logits, which has up to 1,024, its `top_k` experts and their weights, best
    /// first. A `bias` for each expert is added to its gate for the choice, but not to its weight.
    ///
    /// Work goes to the stream of the logits.
    pub fn route<'a, T: Logit>(
        &self,
        logits: BufferView<T, 2>,
        bias: Option<Slice<f32>>,
        experts: impl Into<SliceMut<'a, u32>>,
        weights: impl Into<SliceMut<'a, f32>>,
    ) -> Result<()> {
        self.route_halves(Logits::new(logits)?, bias, experts.into(), weights.into())
    }

    fn route_halves(
        self,
        logits: Logits,
        bias: Option<Slice<f32>>,
        experts: SliceMut<u32>,
        weights: SliceMut<f32>,
    ) -> Result<()> {
        let (count, stream) = (logits.width(), logits.stream());
        check::within("experts", count, 1, MOST_EXPERTS)?;
        check::within("groups of experts", self.groups, 1, warp::SIZE)?;
        check::equal(
            "experts left over from equal groups",
            count % self.groups,
            0,
        )?;
        check::within("groups that are kept", self.kept_groups, 1, self.groups)?;
        let choices = count / self.groups * self.kept_groups;
        check::within(
            "experts for each token",
            self.top_k,
            1,
            choices.min(warp::SIZE),
        )?;
        check::equal("biases", bias.map_or(count, |it| it.len()), count)?;
        check::equal(
            "chosen experts",
            experts.len(),
            logits.rows().saturating_mul(self.top_k),
        )?;
        check::equal("weights", weights.len(), experts.len())?;
        let route = if stream.device().kind() == DeviceKind::Cpu {
            cpu::route
        } else {
            gpu::route
        };
        route(
            self,
            logits,
            bias.unwrap_or_else(|| nothing(stream)),
            experts,
            weights,
        )
    }
}

/// Orders the choices of [`Router::route`] by expert. `offsets` has one more item than there are
/// experts, and `order[offsets[e]..offsets[e + 1]]` gets the positions in `experts` that hold `e`,
/// rising. Position `p` is of token `p / top_k`. Positions that hold no expert come last. See
/// [`Router`] for an example.
pub fn dispatch<'a>(
    experts: impl Into<Slice<'a, u32>>,
    order: impl Into<SliceMut<'a, u32>>,
    offsets: impl Into<SliceMut<'a, u32>>,
) -> Result<()> {
    order_by_expert(experts.into(), order.into(), offsets.into())
}

fn order_by_expert(
    experts: Slice<u32>,
    mut order: SliceMut<u32>,
    offsets: SliceMut<u32>,
) -> Result<()> {
    check::within("offsets", offsets.len(), 2, MOST_EXPERTS + 1)?;
    check::within("chosen experts", experts.len(), 0, u32::MAX as usize)?;
    check::equal("positions in the order", order.len(), experts.len())?;
    let (count, stream) = (offsets.len() as u32 - 1, experts.stream());
    let narrow = experts
        .iter()
        .map(op!(|expert: u32| expert.min(count) as u16));
    narrow
        .argsort::<u32>()
        .collect_into(order.as_mut_slice().on(stream))?;
    let (device, expert_at) = (stream.device(), op!(|at: u32| experts[at as usize]));
    let starts = device
        .range(0..count + 1)
        .lower_bound_by_key(&order, expert_at);
    starts
        .map(op!(|at: usize| at as u32))
        .collect_into(offsets.on(stream))?;
    Ok(())
}

/// A row's greatest logit, and the sum of its exponentials in units of 2^-40. Only a softmax has any.
#[derive(Clone, Copy, Value)]
struct Norm {
    best: f32,
    sum: u64,
}

const UNIT: f32 = (1u64 << 40) as f32;

#[device]
impl Norm {
    #[inline(always)]
    fn term(self, logit: f32) -> u64 {
        (num::exp(logit - self.best) * UNIT) as u64
    }
}

#[device]
impl Router {
    #[inline(always)]
    fn gate_of(self, logit: f32, norm: Norm) -> f32 {
        match self.gate {
            Gate::Softmax => num::exp(logit - norm.best) * (UNIT / norm.sum as f32),
            Gate::Sigmoid => 1.0 / (1.0 + num::exp(-logit)),
        }
    }

    /// What an expert is chosen by, as bits that are never zero. Without a bias, that is the logit,
    /// which tells apart experts whose gates round to the same.
    #[inline(always)]
    fn merit(self, logit: f32, bias: Option<f32>, norm: Norm) -> u32 {
        match bias {
            Some(bias) => rank_of(self.gate_of(logit, norm) + bias),
            None => rank_of(logit),
        }
    }

    /// `sum` is of the chosen experts' gates, best first.
    fn weight(self, gate: f32, sum: f32) -> f32 {
        let divides = self.renormalizes & (sum != 0.0);
        self.scale * if divides { gate / sum } else { gate }
    }
}

#[device]
#[inline(always)]
fn rank_of(score: f32) -> u32 {
    if score.is_nan() {
        u32::MAX
    } else {
        ordered(score)
    }
}

/// The merit of a group from those of its best two experts. The second is zero if there is none.
#[device]
fn group_merit(first: u32, second: u32, has_bias: bool) -> u32 {
    if has_bias & (second != 0) {
        rank_of(unordered(first) + unordered(second))
    } else {
        first
    }
}
