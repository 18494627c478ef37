//! Token sampling.

use crate::{
    arrays::{Call, call, warpkit_rows},
    status::warpkit_status,
    stream::warpkit_stream,
    structs::Growing,
    tags,
};
use warpkit::{Error, Result};
use warpkit_dynamic::{self as dynamic, Array, DType, History, Sampling, Setting};
use warpkit_llm::{Order, Status};

/// The order in which temperature and the filters apply.
pub type warpkit_sampling_order = u32;
/// A `warpkit_sampling_order`: temperature, min-p, top-k, and then top-p of what is left, as in vLLM.
pub const WARPKIT_SAMPLING_TOP_K_FIRST: warpkit_sampling_order = 0;
/// A `warpkit_sampling_order`: temperature, and then what top-k, top-p and min-p each keep of the whole row, as in SGLang.
pub const WARPKIT_SAMPLING_JOINT: warpkit_sampling_order = 1;
/// A `warpkit_sampling_order`: top-k, top-p of what is left, min-p, and then temperature, as in llama.cpp.
pub const WARPKIT_SAMPLING_TEMPERATURE_LAST: warpkit_sampling_order = 2;

/// What became of a row. Any but the first leaves it the token -1, and the other rows as they would be.
pub type warpkit_row_status = u8;
/// A `warpkit_row_status`: it has a token.
pub const WARPKIT_ROW_SAMPLED: warpkit_row_status = 0;
/// A `warpkit_row_status`: every token is masked, or has the logit -inf.
pub const WARPKIT_ROW_DEAD: warpkit_row_status = 1;
/// A `warpkit_row_status`: a token that is not masked has the logit NaN or +inf.
pub const WARPKIT_ROW_POISONED: warpkit_row_status = 2;
/// A `warpkit_row_status`: one of its settings is out of range.
pub const WARPKIT_ROW_INVALID_SETTING: warpkit_row_status = 3;

const _: () = assert!(
    Status::Sampled as u8 == WARPKIT_ROW_SAMPLED
        && Status::Dead as u8 == WARPKIT_ROW_DEAD
        && Status::Poisoned as u8 == WARPKIT_ROW_POISONED
        && Status::InvalidSetting as u8 == WARPKIT_ROW_INVALID_SETTING
);

/// The settings of each row of logits. Their values lie on the device, so a replayed graph reads
/// them afresh. A setting that is NULL is off.
#[repr(C)]
pub struct warpkit_sampling {
    /// `sizeof(warpkit_sampling)`
    pub struct_size: usize,
    /// For all rows.
    pub order: warpkit_sampling_order,
    /// Zero.
    pub reserved: u32,
    /// Required. A row's random numbers come from its seed and its position.
    pub seeds: *const u64,
    /// Required. Raise it for each token.
    pub positions: *const u64,
    /// What divides the logits. Zero takes the best token.
    pub temperature: *const f32,
    /// Keeps this many of the best tokens. Zero keeps all.
    pub top_k: *const u32,
    /// Keeps the fewest of the best tokens whose probabilities reach this.
    pub top_p: *const f32,
    /// Keeps the tokens whose probability is at least this share of the best one's.
    pub min_p: *const f32,
    /// Words of 32 bits: bit `v % 32` of word `v / 32` allows token `v`.
    pub mask: *const warpkit_rows,
    /// Distinct tokens, whose logits get `biases`. A negative one is padding.
    pub biased_tokens: *const warpkit_rows,
    /// What to add, in the same shape.
    pub biases: *const warpkit_rows,
    /// The tokens that penalties count: the prompt, and then the output. It needs both lengths.
    pub history: *const warpkit_rows,
    /// The tokens of the prompt.
    pub prompt_lens: *const u32,
    /// The tokens of the prompt and the output.
    pub lens: *const u32,
    /// Divides the positive logits of tokens in the history, and multiplies the negative ones.
    pub repetition_penalty: *const f32,
    /// Comes off a logit once for each use of its token in the output.
    pub frequency_penalty: *const f32,
    /// Comes off a logit if its token is in the output.
    pub presence_penalty: *const f32,
}

// SAFETY: it starts with its size, and its numbers and pointers leave no gap.
unsafe impl Growing for warpkit_sampling {
    const FIRST_SIZE: usize = 136;
}

/// Draws a token from each row of `WARPKIT_F32`, `WARPKIT_BF16` or `WARPKIT_F16` logits, of 1 to 2^20
/// tokens. It depends only on that row's logits and settings. `statuses` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_sample(
    stream: *const warpkit_stream,
    logits: *const warpkit_rows,
    sampling: *const warpkit_sampling,
    tokens: *mut i32,
    statuses: *mut warpkit_row_status,
) -> warpkit_status {
    let body = |call: &mut Call| {
        // SAFETY: the header's terms.
        let settings = unsafe { warpkit_sampling::read("sampling", sampling) }?;
        sample(call, logits, &settings, tokens, statuses)
    };
    // SAFETY: as above.
    unsafe { call(stream, body) }
}

fn sample(
    call: &mut Call,
    logits: *const warpkit_rows,
    settings: &warpkit_sampling,
    tokens: *mut i32,
    statuses: *mut warpkit_row_status,
) -> Result<()> {
    if settings.reserved != 0 {
        return Err(Error::argument("`sampling->reserved` is not zero"));
    }
    let logits = call.rows("logits", logits)?;
    macro_rules! columns {
        ($($field:ident: $dtype:ident),*) => {$(
            let $field = call.column(stringify!($field), settings.$field, DType::$dtype, logits.count)?;
        )*};
    }
    macro_rules! matrices {
        ($($field:ident),*) => {$(
            let given = Some(settings.$field).filter(|rows| !rows.is_null());
            let $field = given.map(|rows| call.rows(stringify!($field), rows)).transpose()?.map(|rows| rows.array);
        )*};
    }
    columns!(seeds: U64, positions: U64, temperature: F32, top_k: U32, top_p: F32, min_p: F32);
    columns!(prompt_lens: U32, lens: U32, repetition_penalty: F32, frequency_penalty: F32, presence_penalty: F32);
    matrices!(mask, biased_tokens, biases, history);

    let has_history = [
        &history,
        &prompt_lens,
        &lens,
        &repetition_penalty,
        &frequency_penalty,
        &presence_penalty,
    ];
    let history = match has_history.iter().any(|it| it.is_some()) {
        true => Some(History {
            tokens: required("history", &history)?,
            prompt_lens: Setting::Each(required("prompt_lens", &prompt_lens)?),
            lens: Setting::Each(required("lens", &lens)?),
            repetition_penalty: or(&repetition_penalty, 1.0),
            frequency_penalty: or(&frequency_penalty, 0.0),
            presence_penalty: or(&presence_penalty, 0.0),
        }),
        false => None,
    };
    let bias = match biased_tokens.is_some() || biases.is_some() {
        true => Some((
            required("biased_tokens", &biased_tokens)?,
            required("biases", &biases)?,
        )),
        false => None,
    };
    // An array of no items may be null.
    let each = |name, values| match logits.count {
        0 => Ok(Setting::All(0)),
        _ => required(name, values).map(Setting::Each),
    };
    let sampling = Sampling {
        order: order(settings.order)?,
        seed: each("seeds", &seeds)?,
        position: each("positions", &positions)?,
        temperature: or(&temperature, 1.0),
        top_k: or(&top_k, 0),
        top_p: or(&top_p, 1.0),
        min_p: or(&min_p, 0.0),
        mask: mask.as_ref(),
        bias,
        history,
    };

    let tokens = call.output("tokens", tokens, DType::I32, [logits.count, 1])?;
    let statuses = (!statuses.is_null())
        .then(|| call.output("statuses", statuses, DType::U8, [logits.count, 1]));
    dynamic::sample(&logits.array, &sampling, tokens, statuses.transpose()?)
}

fn order(tag: warpkit_sampling_order) -> Result<Order> {
    match tag {
        WARPKIT_SAMPLING_TOP_K_FIRST => Ok(Order::TopKFirst),
        WARPKIT_SAMPLING_JOINT => Ok(Order::Joint),
        WARPKIT_SAMPLING_TEMPERATURE_LAST => Ok(Order::TemperatureLast),
        _ => Err(tags::unknown(
            "sampling->order",
            tag,
            "warpkit_sampling_order",
        )),
    }
}

fn required<'a>(name: &str, values: &'a Option<Array<'a>>) -> Result<&'a Array<'a>> {
    let missing = || Error::argument(format!("`{name}` is NULL, but these settings need it"));
    values.as_ref().ok_or_else(missing)
}

fn or<'a, T>(values: &'a Option<Array<'a>>, off: T) -> Setting<'a, T> {
    values.as_ref().map_or(Setting::All(off), Setting::Each)
}
