//! One step of the model and the sampler, as a graph.
//!
//! The model is a stand-in. Like a real one, it writes a key for each new token, and makes its
//! logits from all of a sequence's keys, which it finds through the block table.

use warpkit::{Result, prelude::*, random::Rng};
use warpkit_llm::{Batch, Sampler, Status};

pub const BLOCKS: usize = 24;
pub const BLOCK_TOKENS: usize = 4;
/// The most blocks of a sequence, and the most of its tokens in one step.
pub const WIDTH: usize = 16;
pub const CHUNK: usize = 8;
const VOCABULARY: usize = 500;

/// What changes from step to step. A graph rereads these.
pub struct Inputs {
    /// For each new token, its slot, its position and itself. Padding has the slot -1.
    pub fresh: Buffer<(i32, u32, u32)>,
    pub tables: Buffer<i32>,
    pub lens: Buffer<u64>,
    pub seeds: Buffer<u64>,
}

pub struct Engine {
    pub inputs: Inputs,
    step: Graph<()>,
    tokens: Buffer<i32>,
}

impl Engine {
    pub fn new(device: &Device, rows: usize) -> Result<Self> {
        let inputs = Inputs {
            fresh: device.zeros(rows * CHUNK)?,
            tables: device.zeros(rows * WIDTH)?,
            lens: device.zeros(rows)?,
            seeds: device.zeros(rows)?,
        };
        let (mut keys, top_p) = (
            device.zeros(BLOCKS * BLOCK_TOKENS)?,
            device.repeat_n(0.9, rows).collect()?,
        );
        let (mut tokens, mut statuses) = (device.zeros(rows)?, device.zeros::<Status>(rows)?);
        // The graph keeps every buffer that it uses alive, those made inside it too.
        let step = device.default_stream().capture(|| {
            let logits = forward(device, &inputs, &mut keys)?;
            let batch = Batch::new(
                logits.view([rows, VOCABULARY])?,
                &inputs.seeds,
                &inputs.lens,
            )?;
            Sampler::default().sample(&batch.top_p(&top_p)?, &mut tokens, &mut statuses)
        })?;
        Ok(Self {
            inputs,
            step,
            tokens,
        })
    }

    /// Gives each row's next token.
    pub fn step(&self) -> Result<Vec<i32>> {
        self.step.launch()?;
        self.tokens.to_vec()
    }
}

fn forward(device: &Device, inputs: &Inputs, keys: &mut Buffer<u64>) -> Result<Buffer<f32>> {
    let (
        Inputs {
            fresh,
            tables,
            lens,
            ..
        },
        rows,
    ) = (inputs, inputs.lens.len());
    let key = op!(|(slot, position, token): (i32, u32, u32)| {
        (slot >= 0).then_some((slot, Rng::new(token as u64, position as u64).next_u64()))
    });
    fresh.iter().filter_map(key).scatter(&mut *keys)?;

    let (keys, most) = (&*keys, WIDTH * BLOCK_TOKENS);
    let attend = op!(|at: usize| {
        let (row, position) = (at / most, at % most);
        let block = tables[row * WIDTH + position / BLOCK_TOKENS] as usize;
        if (position as u64) < lens[row] {
            keys[block * BLOCK_TOKENS + position % BLOCK_TOKENS]
        } else {
            0
        }
    });
    let states = device
        .range(0..rows * most)
        .map(attend)
        .by(&Segments::rows(rows, most, most))
        .sum()
        .collect()?;
    let logit = op!(|at: usize| 9.0
        * Rng::new(states[at / VOCABULARY], (at % VOCABULARY) as u64).uniform::<f32>());
    device.range(0..rows * VOCABULARY).map(logit).collect()
}
