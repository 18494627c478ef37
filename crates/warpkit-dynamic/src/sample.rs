//! Sampling a token from each row of logits.

use crate::{Array, DType, Output, array::Axis, walk::indices};
use std::borrow::Cow;
use warpkit::{Result, num::Divisor, prelude::*, view::BufferView};
use warpkit_llm::{Batch, Order, Sampler, Status};

/// A setting of the requests.
#[derive(Clone, Copy)]
pub enum Setting<'a, T> {
    /// One value for all rows.
    All(T),
    /// A value for each row, of any type. But for a seed, one value may stand for all.
    Each(&'a Array<'a>),
}

/// The tokens that each request has seen, and its penalties for them.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each is the `Batch` setting of that name")]
pub struct History<'a> {
    pub tokens: &'a Array<'a>,
    pub prompt_lens: Setting<'a, u32>,
    pub lens: Setting<'a, u32>,
    pub repetition_penalty: Setting<'a, f32>,
    pub frequency_penalty: Setting<'a, f32>,
    pub presence_penalty: Setting<'a, f32>,
}

/// The settings of a [`Batch`].
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each is the `Batch` setting of that name")]
pub struct Sampling<'a> {
    pub order: Order,
    /// If it is one for all, each row adds its index to it.
    pub seed: Setting<'a, u64>,
    pub position: Setting<'a, u64>,
    pub temperature: Setting<'a, f32>,
    pub top_k: Setting<'a, u32>,
    pub top_p: Setting<'a, f32>,
    pub min_p: Setting<'a, f32>,
    pub mask: Option<&'a Array<'a>>,
    /// Tokens, and what to add to their logits.
    pub bias: Option<(&'a Array<'a>, &'a Array<'a>)>,
    pub history: Option<History<'a>>,
}

/// Draws a token from a vector of logits, or from each row of a matrix. A row that cannot be sampled
/// gets -1, and its [`Status`] says why.
pub fn sample(
    logits: &Array,
    sampling: &Sampling,
    tokens: Output,
    statuses: Option<Output>,
) -> Result<()> {
    let dtype = logits.dtype;
    let is_logit = dtype.is_half() || dtype == DType::F32;
    require!(
        is_logit,
        "logits must be float32, float16 or bfloat16, not {dtype}"
    );
    let logits = Matrix::new("logits", logits, dtype)?;
    let (stream, rows) = (logits.items.stream(), logits.shape[0]);
    tokens.require_len(rows)?;
    tokens.require_integers(logits.shape[1])?;
    if let Some(statuses) = &statuses {
        statuses.require_len(rows)?;
        statuses.require_type(DType::U8)?;
    }
    if rows == 0 {
        return Ok(());
    }

    let columns = Columns::new(stream, rows, sampling)?;
    let (seeds, positions) = (columns.get::<u64>(0), columns.get::<u64>(1));
    let mut batch = match dtype {
        DType::F32 => Batch::new(logits.view::<f32>()?, seeds, positions),
        DType::F16 => Batch::new(logits.view::<f16>()?, seeds, positions),
        _ => Batch::new(logits.view::<bf16>()?, seeds, positions),
    }?;
    batch = batch.temperature(columns.get(2))?.top_k(columns.get(3))?;
    batch = batch.top_p(columns.get(4))?.min_p(columns.get(5))?;
    let (mask, biased, biases, past);
    if let Some(words) = sampling.mask {
        require!(
            words.dtype.has_bits_of(DType::U32),
            "the mask must be words of 32 bits, not {}",
            words.dtype
        );
        mask = Matrix::new("the mask", words, DType::U32)?;
        batch = batch.mask(mask.view()?)?;
    }
    if let Some((tokens, amounts)) = sampling.bias {
        biased = Matrix::new("biased tokens", tokens, DType::I32)?;
        biases = Matrix::new("biases", amounts, DType::F32)?;
        batch = batch.bias(biased.view()?, biases.view()?)?;
    }
    if let Some(history) = sampling.history {
        past = Matrix::new("the history", history.tokens, DType::I32)?;
        batch = batch.history(past.view()?, columns.get(6), columns.get(7))?;
        batch = batch.repetition_penalty(columns.get(8))?;
        batch = batch
            .frequency_penalty(columns.get(9))?
            .presence_penalty(columns.get(10))?;
    }

    // SAFETY: the sampler writes a status for each row.
    let mut outcomes = unsafe { stream.device().uninit::<Status>(rows) }?;
    tokens.via(DType::I32, |tokens| {
        Sampler::new(sampling.order).sample(&batch, tokens.slice::<i32>(), &mut outcomes)
    })?;
    if let Some(out) = statuses {
        outcomes
            .iter()
            .map(op!(|status: Status| status as u8))
            .__write_into(out.slice::<u8>())?;
    }
    Ok(())
}

/// Rows whose items lie side by side.
struct Matrix<'a> {
    items: Cow<'a, Array<'a>>,
    shape: [usize; 2],
    stride: usize,
}

impl<'a> Matrix<'a> {
    /// A vector is one row.
    fn new(name: &str, x: &'a Array<'a>, dtype: DType) -> Result<Self> {
        require!(
            dtype.is_float() || !x.dtype.is_float() || x.is_empty(),
            "{name} cannot be {}",
            x.dtype
        );
        let rank = x.axes.len();
        require!(
            matches!(rank, 1 | 2),
            "{name} must have one or two axes, not {rank}"
        );
        let (line, lone) = (x.axes[rank - 1], Axis { len: 1, stride: 0 });
        let rows = if rank == 2 { x.axes[0] } else { lone };
        let is_usable =
            x.is_aligned() && x.dtype.has_bits_of(dtype) && line.stride == 1 && rows.stride >= 0;
        let (items, stride) = match is_usable {
            true => (Cow::Borrowed(x), rows.stride as usize),
            false => (x.packed(dtype)?, line.len),
        };
        Ok(Self {
            items,
            shape: [rows.len, line.len],
            stride,
        })
    }

    fn view<T: Number>(&self) -> Result<BufferView<'_, T, 2>> {
        self.items
            .slice()
            .view_with_strides(self.shape, [self.stride, 1])
    }
}

const COLUMNS: usize = 11;

/// Each setting as a value for each row: seed, position, and the rest in the order of their fields.
struct Columns<'a> {
    rows: usize,
    given: [Option<Cow<'a, Array<'a>>>; COLUMNS],
    /// A word for each row of each setting, filled in one launch. A value of 32 bits fills both halves.
    repeated: Buffer<u64>,
}

impl<'a> Columns<'a> {
    fn new(stream: &Stream, rows: usize, sampling: &Sampling<'a>) -> Result<Self> {
        fn column<'a, T>(setting: Setting<'a, T>, bits: fn(T) -> u64) -> Setting<'a, u64> {
            match setting {
                Setting::All(value) => Setting::All(bits(value)),
                Setting::Each(values) => Setting::Each(values),
            }
        }
        let count = |name, it| {
            (
                name,
                DType::U32,
                column(it, |it: u32| u64::from(it) * 0x1_0000_0001),
            )
        };
        let real = |name, it| {
            (
                name,
                DType::F32,
                column(it, |it: f32| u64::from(it.to_bits()) * 0x1_0000_0001),
            )
        };
        let mut settings = vec![
            ("seed", DType::U64, sampling.seed),
            ("position", DType::U64, sampling.position),
            real("temperature", sampling.temperature),
            count("top_k", sampling.top_k),
            real("top_p", sampling.top_p),
            real("min_p", sampling.min_p),
        ];
        if let Some(history) = sampling.history {
            settings.extend([
                count("prompt_lens", history.prompt_lens),
                count("lens", history.lens),
                real("repetition_penalty", history.repetition_penalty),
                real("frequency_penalty", history.frequency_penalty),
                real("presence_penalty", history.presence_penalty),
            ]);
        }

        let (mut given, mut words) = ([const { None }; COLUMNS], [0u64; COLUMNS]);
        for (at, &(name, dtype, setting)) in settings.iter().enumerate() {
            match setting {
                Setting::All(bits) => words[at] = bits,
                Setting::Each(values) => {
                    let len = values.len();
                    let is_shared = len == 1 && name != "seed";
                    require!(
                        len == rows || is_shared,
                        "{name} has {len} values for {rows} rows"
                    );
                    require!(
                        dtype.is_float() || !values.dtype.is_float(),
                        "{name} cannot be {}",
                        values.dtype
                    );
                    let repeated = || {
                        values.with_axes(
                            [Axis {
                                len: rows,
                                stride: 0,
                            }][..]
                                .into(),
                        )
                    };
                    given[at] = Some(match len == rows {
                        true => values.packed(dtype)?,
                        false => Cow::Owned(repeated().packed(dtype)?.into_owned()),
                    });
                }
            }
        }
        let by_rows = Divisor::new(rows as u64).expect("there are rows");
        let word = op!(|at: usize| {
            let (setting, row) = by_rows.div_rem(at as u64);
            words[setting as usize].wrapping_add(if setting == 0 { row } else { 0 })
        });
        let repeated = indices(stream, rows * settings.len()).map(word).collect()?;
        Ok(Self {
            rows,
            given,
            repeated,
        })
    }

    fn get<T: Number>(&self, setting: usize) -> Slice<'_, T> {
        let values = match &self.given[setting] {
            Some(values) => values.slice(),
            None => (self.repeated.slice(setting * self.rows..).cast()).expect("words are aligned"),
        };
        values.slice(..self.rows)
    }
}
