//! The devices under test, and requests as plain data.

use fastrand::Rng;
use std::fmt;
use warpkit::{__testing::Settings, DeviceKind, Result, prelude::*};
use warpkit_llm::{
    __testing::{Overrides, Policy},
    Batch, Logit, Logprobs, Order, Sampler, Status,
};

pub const ORDERS: [Order; 3] = [Order::TopKFirst, Order::Joint, Order::TemperatureLast];
pub const TOP: usize = 20;

#[derive(Clone)]
pub struct Setup {
    pub device: Device,
    pub overrides: Overrides,
    pub order: Order,
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}, {:?}, {:?}",
            self.device.kind(),
            self.order,
            self.overrides
        )
    }
}

fn setup(kind: DeviceKind, portable: bool, policy: Option<Policy>) -> Setup {
    let device = Device::with_settings(
        kind,
        Settings {
            portable,
            ..Settings::default()
        },
    )
    .unwrap();
    Setup {
        device,
        overrides: Overrides { policy, draw: None },
        order: Order::default(),
    }
}

/// The device that `WARPKIT_DEVICE` names, or else the simulator.
fn kernel_kind() -> DeviceKind {
    match std::env::var_os("WARPKIT_DEVICE").filter(|it| !it.is_empty()) {
        Some(_) => Device::auto().unwrap().kind(),
        None => DeviceKind::Simulator,
    }
}

pub fn cpu() -> Setup {
    setup(DeviceKind::Cpu, false, None)
}

/// Kernels as users get them.
pub fn usual() -> Setup {
    setup(kernel_kind(), false, None)
}

/// Kernels with lists so short that a few thousand tokens reach every path.
pub fn tiny(portable: bool) -> Setup {
    let (threads, cluster) = if portable { (32, 1) } else { (64, 2) };
    let has_clusters = setup(kernel_kind(), portable, None).device.has_clusters();
    let cluster = if has_clusters { cluster } else { 1 };
    let policy = Policy {
        threads,
        cluster,
        resident: 0,
        chunks: 256,
        loads: 2,
        groups: 32,
        room: 256,
    };
    setup(kernel_kind(), portable, Some(policy))
}

/// Where many draws are quick: a GPU if there is one under test.
pub fn quick() -> Setup {
    if matches!(kernel_kind(), DeviceKind::Cuda(_)) {
        usual()
    } else {
        cpu()
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub logits: Vec<f32>,
    pub temperature: f32,
    pub top_k: u32,
    pub top_p: f32,
    pub min_p: f32,
    pub seed: u64,
    pub position: u64,
    pub allowed: Option<Vec<bool>>,
    pub bias: Vec<(i32, f32)>,
    pub history: Vec<i32>,
    pub prompt_len: u32,
    /// Repetition, frequency and presence.
    pub penalties: [f32; 3],
}

pub fn request(logits: impl Into<Vec<f32>>) -> Request {
    Request {
        logits: logits.into(),
        temperature: 1.0,
        top_k: 0,
        top_p: 1.0,
        min_p: 0.0,
        seed: 0,
        position: 0,
        allowed: None,
        bias: Vec::new(),
        history: Vec::new(),
        prompt_len: 0,
        penalties: [1.0, 0.0, 0.0],
    }
}

impl Request {
    /// Any mix of settings.
    pub fn varied(self, rng: &mut Rng) -> Self {
        let len = self.logits.len() as u32;
        Self {
            temperature: pick(rng, [0.0, 0.3, 0.8, 0.8, 1.0, 1.0, 2.5]),
            top_k: pick(
                rng,
                [0, 0, 0, 0, 1, 2, 20, 32, 33, 50, 300, len / 2, len - 1, len],
            ),
            top_p: pick(rng, [1.0, 1.0, 0.0, 0.3, 0.9, 0.9, 0.99]),
            min_p: pick(rng, [0.0, 0.0, 0.0, 1e-4, 0.05]),
            seed: rng.u64(..),
            position: rng.u64(..),
            ..self
        }
    }

    /// Any mask, bias and penalties.
    pub fn edited(self, rng: &mut Rng) -> Self {
        let (len, density) = (self.logits.len() as i32, pick(rng, [0.02, 0.5, 1.0]));
        let mut allowed: Vec<_> = (0..len).map(|_| rng.f32() < density).collect();
        allowed[0] = true;
        let biased = rng.choose_multiple(-1..len, 9);
        let history: Vec<_> = (0..rng.usize(..200))
            .map(|_| rng.i32(-1..len) / pick(rng, [1, 100]))
            .collect();
        Self {
            allowed: Some(allowed),
            bias: biased
                .into_iter()
                .map(|id| (id, pick(rng, [-4.0, 0.5, 9.0])))
                .collect(),
            prompt_len: rng.u32(..=history.len() as u32),
            history,
            penalties: [
                pick(rng, [1.0, 0.5, 1.25]),
                pick(rng, [0.0, -0.125, 0.5]),
                pick(rng, [0.0, -3.0, 1.0]),
            ],
            ..self
        }
    }
}

pub fn pick<T: Copy, const N: usize>(rng: &mut Rng, items: [T; N]) -> T {
    items[rng.usize(..N)]
}

pub fn normal(rng: &mut Rng, len: usize, sigma: f32) -> Vec<f32> {
    let mut source = warpkit::random::Rng::new(rng.u64(..), 0);
    let mut one = || {
        (0..4)
            .map(|_| source.next_u32() as f32 / u32::MAX as f32 - 0.5)
            .sum::<f32>()
    };
    (0..len).map(|_| sigma * 3f32.sqrt() * one()).collect()
}

pub trait Rounded: Logit {
    fn round(value: f32) -> Self;
    fn widen(self) -> f32;
}

macro_rules! rounded {
    ($($ty:ty: $round:expr),*) => {$(
        impl Rounded for $ty {
            fn round(value: f32) -> Self {
                $round(value)
            }
            fn widen(self) -> f32 {
                self.into()
            }
        }
    )*};
}
rounded!(f32: f32::from, bf16: bf16::from_f32, f16: f16::from_f32);

/// The items before the first row, and between rows. They are NaN, which no result may show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Padding {
    pub before: usize,
    pub between: usize,
}

/// Rows of requests on a device. A request's settings are those of its first row.
pub struct Uploaded<T: Item> {
    pub logits: Buffer<T>,
    shape: [usize; 2],
    padding: Padding,
    pub seeds: Buffer<u64>,
    positions: Buffer<u64>,
    /// Temperature, top-p, min-p and the penalties.
    floats: Vec<Buffer<f32>>,
    /// Top-k and the two lengths.
    counts: Vec<Buffer<u32>>,
    mask: Option<Buffer<u32>>,
    edits: Option<(Buffer<i32>, Buffer<f32>, Buffer<i32>)>,
}

fn padded<T: Copy>(rows: impl Iterator<Item = Vec<T>> + Clone, fill: T) -> Vec<T> {
    let width = rows.clone().map(|it| it.len()).max().unwrap_or(0);
    rows.flat_map(|it| it.into_iter().chain(std::iter::repeat(fill)).take(width))
        .collect()
}

impl<T: Rounded> Uploaded<T> {
    pub fn new(
        device: &Device,
        rows: &[Request],
        per_request: usize,
        padding: Padding,
    ) -> Result<Self> {
        let (width, requests) = (rows[0].logits.len(), rows.iter().step_by(per_request));
        let mut logits = vec![T::round(f32::NAN); padding.before];
        for row in rows {
            logits.extend(row.logits.iter().map(|&it| T::round(it)));
            logits.resize(logits.len() + padding.between, T::round(f32::NAN));
        }
        let floats = requests
            .clone()
            .map(|it| [[it.temperature, it.top_p, it.min_p], it.penalties].concat());
        let counts = requests
            .clone()
            .map(|it| [it.top_k, it.prompt_len, it.history.len() as u32]);
        let words = |row: &Request| {
            let is_allowed = |id: usize| {
                row.allowed
                    .as_ref()
                    .is_none_or(|it| it.get(id) != Some(&false))
            };
            let word = |at: usize| {
                (0..32)
                    .map(|bit| u32::from(is_allowed(32 * at + bit)) << bit)
                    .sum()
            };
            (0..width.div_ceil(32)).map(word).collect::<Vec<u32>>()
        };
        let mask = rows
            .iter()
            .any(|it| it.allowed.is_some())
            .then(|| device.upload(&padded(rows.iter().map(words), 0)));
        let edits = (
            device.upload(&padded(
                requests
                    .clone()
                    .map(|it| it.bias.iter().map(|it| it.0).collect()),
                -1,
            ))?,
            device.upload(&padded(
                requests
                    .clone()
                    .map(|it| it.bias.iter().map(|it| it.1).collect()),
                f32::NAN,
            ))?,
            device.upload(&padded(
                requests.clone().map(|it| it.history.clone()),
                i32::MAX,
            ))?,
        );
        Ok(Self {
            logits: device.upload(&logits)?,
            shape: [rows.len(), width],
            padding,
            seeds: device.upload(&Vec::from_iter(requests.clone().map(|it| it.seed)))?,
            positions: device.upload(&Vec::from_iter(requests.clone().map(|it| it.position)))?,
            floats: (0..6)
                .map(|at| {
                    device
                        .upload(&Vec::from_iter(floats.clone().map(|it| it[at])))
                        .unwrap()
                })
                .collect(),
            counts: (0..3)
                .map(|at| {
                    device
                        .upload(&Vec::from_iter(counts.clone().map(|it| it[at])))
                        .unwrap()
                })
                .collect(),
            mask: mask.transpose()?,
            edits: (edits.0.len() + edits.2.len() > 0).then_some(edits),
        })
    }

    pub fn batch(&self) -> Result<Batch<'_>> {
        let ([rows, width], requests) = (self.shape, self.seeds.len());
        let logits = self
            .logits
            .slice(self.padding.before..)
            .view_with_strides(self.shape, [width + self.padding.between, 1])?;
        let batch = Batch::new(logits, &self.seeds, &self.positions)?.top_k(&self.counts[0])?;
        let mut batch = batch
            .temperature(&self.floats[0])?
            .top_p(&self.floats[1])?
            .min_p(&self.floats[2])?;
        if let Some(mask) = &self.mask {
            batch = batch.mask(mask.view([rows, width.div_ceil(32)])?)?;
        }
        if let Some((biased, biases, history)) = &self.edits {
            let shape = |len: usize| [requests, len / requests];
            batch = batch
                .bias(
                    biased.view(shape(biased.len()))?,
                    biases.view(shape(biases.len()))?,
                )?
                .history(
                    history.view(shape(history.len()))?,
                    &self.counts[1],
                    &self.counts[2],
                )?
                .repetition_penalty(&self.floats[3])?
                .frequency_penalty(&self.floats[4])?
                .presence_penalty(&self.floats[5])?;
        }
        Ok(batch)
    }
}

/// Log-probabilities are bits, so that equal answers are the same to the last one.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub token: i32,
    pub status: Status,
    pub logprob: u32,
    pub rank: u32,
    pub top: Vec<(i32, u32)>,
}

impl Setup {
    pub fn sampler(&self) -> Sampler {
        Sampler::new(self.order).with_overrides(self.overrides)
    }

    pub fn in_order(&self, order: Order) -> Self {
        Self {
            order,
            ..self.clone()
        }
    }

    /// With `draw` for every random number.
    pub fn drawing(&self, draw: u64) -> Self {
        Self {
            overrides: Overrides {
                draw: Some(draw),
                ..self.overrides
            },
            ..self.clone()
        }
    }

    pub fn outcomes(&self, rows: &[Request], padding: Padding) -> Vec<(i32, Status)> {
        let (device, input) = (
            &self.device,
            Uploaded::<f32>::new(&self.device, rows, 1, padding).unwrap(),
        );
        let (mut tokens, mut statuses) = (
            device.zeros(rows.len()).unwrap(),
            device.zeros(rows.len()).unwrap(),
        );
        self.sampler()
            .sample(&input.batch().unwrap(), &mut tokens, &mut statuses)
            .unwrap();
        tokens
            .to_vec()
            .unwrap()
            .into_iter()
            .zip(statuses.to_vec().unwrap())
            .collect()
    }

    pub fn tokens(&self, rows: &[Request]) -> Vec<i32> {
        self.outcomes(rows, Padding::default())
            .into_iter()
            .map(|it| it.0)
            .collect()
    }

    pub fn answers<T: Rounded>(
        &self,
        rows: &[Request],
        padding: Padding,
        is_raw: bool,
    ) -> Result<Vec<Answer>> {
        let (device, len, input) = (
            &self.device,
            rows.len(),
            Uploaded::<T>::new(&self.device, rows, 1, padding)?,
        );
        let (mut tokens, mut statuses, mut logprobs, mut ranks) = (
            device.zeros(len)?,
            device.zeros(len)?,
            device.zeros(len)?,
            device.zeros(len)?,
        );
        let (mut top_tokens, mut top_logprobs) =
            (device.zeros(len * TOP)?, device.zeros(len * TOP)?);
        let out = if is_raw {
            Logprobs::raw(&mut logprobs, &mut ranks)
        } else {
            Logprobs::processed(&mut logprobs, &mut ranks)
        };
        let out = out.top(TOP, &mut top_tokens, &mut top_logprobs);
        self.sampler()
            .sample_with_logprobs(&input.batch()?, &mut tokens, &mut statuses, out)?;

        let (tokens, statuses, logprobs, ranks) = (
            tokens.to_vec()?,
            statuses.to_vec()?,
            logprobs.to_vec()?,
            ranks.to_vec()?,
        );
        let top: Vec<_> = top_tokens
            .to_vec()?
            .into_iter()
            .zip(top_logprobs.to_vec()?.into_iter().map(f32::to_bits))
            .collect();
        let answer = |at: usize| Answer {
            token: tokens[at],
            status: statuses[at],
            logprob: logprobs[at].to_bits(),
            rank: ranks[at],
            top: top[at * TOP..][..TOP].to_vec(),
        };
        Ok((0..len).map(answer).collect())
    }
}
