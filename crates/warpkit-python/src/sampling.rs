//! Token sampling.

use crate::{Object, call::Call, dlpack::Shape};
use pyo3::{exceptions::PyValueError, intern, prelude::*};
use std::{
    hash::{BuildHasher, RandomState},
    process,
    time::Instant,
};
use warpkit_dynamic::{self as dynamic, Array, DType, History, Sampling, Setting};
use warpkit_llm::Order;

/// A setting as it was given: a number, or one for each row.
enum Given<'a, T> {
    All(T),
    Each(Array<'a>),
}

impl<'a, T: Copy> Given<'a, T> {
    /// `is_valid` judges a number at once. The sampler judges each of an array's, and gives its row -1.
    fn new<'py>(
        call: &'a Call<'py>,
        (name, given): (&str, Option<&Object<'py>>),
        (off, is_valid, valid): (T, fn(T) -> bool, &str),
    ) -> PyResult<Self>
    where
        T: for<'b> FromPyObject<'b, 'py>,
    {
        let Some(given) = given else {
            return Ok(Self::All(off));
        };
        if given.hasattr(intern!(given.py(), "__len__"))? {
            return call.input(name, given).map(Self::Each);
        }
        let number = given.extract().ok().filter(|&number| is_valid(number));
        let invalid = || PyValueError::new_err(format!("{name} must be {valid}, not {given:?}"));
        number.map(Self::All).ok_or_else(invalid)
    }

    fn setting(&self) -> Setting<'_, T> {
        match self {
            Self::All(value) => Setting::All(*value),
            Self::Each(values) => Setting::Each(values),
        }
    }
}

/// Draws a token from each row of logits, as int32. A row that cannot be sampled gets -1.
///
/// Each setting is a number, or an array with one for each row. A temperature of 0 takes the best
/// token. A token depends only on its row's logits, settings, seed and position. A `seed` that is
/// one number gives row `i` the seed `seed + i`, and with none, one is drawn.
#[pyfunction]
#[pyo3(signature = (
    logits, /, *, temperature=None, top_k=None, top_p=None, min_p=None, seed=None, position=None,
    order="top_k_first", mask=None, bias=None, history=None, prompt_lens=None, lens=None,
    repetition_penalty=None, frequency_penalty=None, presence_penalty=None,
))]
#[allow(clippy::too_many_arguments, reason = "they are keywords")]
pub fn sample<'py>(
    logits: &Object<'py>,
    temperature: Option<&Object<'py>>,
    top_k: Option<&Object<'py>>,
    top_p: Option<&Object<'py>>,
    min_p: Option<&Object<'py>>,
    seed: Option<&Object<'py>>,
    position: Option<&Object<'py>>,
    order: &str,
    mask: Option<&Object<'py>>,
    bias: Option<(Object<'py>, Object<'py>)>,
    history: Option<&Object<'py>>,
    prompt_lens: Option<&Object<'py>>,
    lens: Option<&Object<'py>>,
    repetition_penalty: Option<&Object<'py>>,
    frequency_penalty: Option<&Object<'py>>,
    presence_penalty: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    let call = Call::new(logits)?;
    let logits = call.array()?;
    let array =
        |name, given: Option<&Object<'py>>| given.map(|it| call.input(name, it)).transpose();
    let (mask, history) = (array("mask", mask)?, array("history", history)?);
    let biased = array("bias", bias.as_ref().map(|it| &it.0))?;
    let biases = array("bias", bias.as_ref().map(|it| &it.1))?;
    let of_history = [
        prompt_lens,
        lens,
        repetition_penalty,
        frequency_penalty,
        presence_penalty,
    ];
    if history.is_none() && of_history.iter().any(Option::is_some) {
        return Err(PyValueError::new_err(
            "a penalty or a length needs the `history` of tokens",
        ));
    }
    let longest = history
        .as_ref()
        .and_then(|it| it.shape().pop())
        .unwrap_or(0);

    let word = |given, off: u64| {
        Given::new(
            &call,
            given,
            (off, |_| true, "an integer from 0 to 2^64 - 1"),
        )
    };
    let count = |given, off: u32| {
        Given::new(
            &call,
            given,
            (off, |_| true, "an integer from 0 to 2^32 - 1"),
        )
    };
    let share = |given, off: f32| {
        Given::new(
            &call,
            given,
            (off, |it| (0.0..=1.0).contains(&it), "from 0 to 1"),
        )
    };
    let amount = |given| Given::new(&call, given, (0.0, f32::is_finite, "finite"));
    let not_negative = (
        1.0,
        (|it| (0.0..f32::INFINITY).contains(&it)) as fn(f32) -> bool,
        "finite and not negative",
    );
    let positive = (
        1.0,
        (|it| it > 0.0 && it.is_finite()) as fn(f32) -> bool,
        "finite and positive",
    );

    let seed = word(("seed", seed), fresh_seed())?;
    let position = word(("position", position), 0)?;
    let temperature = Given::new(&call, ("temperature", temperature), not_negative)?;
    let (top_k, top_p) = (count(("top_k", top_k), 0)?, share(("top_p", top_p), 1.0)?);
    let min_p = share(("min_p", min_p), 0.0)?;
    let prompt_lens = count(("prompt_lens", prompt_lens), 0)?;
    let lens = count(("lens", lens), longest as u32)?;
    let repetition_penalty =
        Given::new(&call, ("repetition_penalty", repetition_penalty), positive)?;
    let frequency_penalty = amount(("frequency_penalty", frequency_penalty))?;
    let presence_penalty = amount(("presence_penalty", presence_penalty))?;
    let sampling = Sampling {
        order: named_order(order)?,
        seed: seed.setting(),
        position: position.setting(),
        temperature: temperature.setting(),
        top_k: top_k.setting(),
        top_p: top_p.setting(),
        min_p: min_p.setting(),
        mask: mask.as_ref(),
        bias: biased.as_ref().zip(biases.as_ref()),
        history: history.as_ref().map(|tokens| History {
            tokens,
            prompt_lens: prompt_lens.setting(),
            lens: lens.setting(),
            repetition_penalty: repetition_penalty.setting(),
            frequency_penalty: frequency_penalty.setting(),
            presence_penalty: presence_penalty.setting(),
        }),
    };
    let mut shape: Shape = logits.shape();
    shape.pop();
    call.produce(DType::I32, shape, |out| {
        dynamic::sample(&logits, &sampling, out, None)
    })
}

/// Forked processes share the keys of `RandomState`.
fn fresh_seed() -> u64 {
    RandomState::new().hash_one((process::id(), Instant::now()))
}

fn named_order(name: &str) -> PyResult<Order> {
    match name {
        "top_k_first" => Ok(Order::TopKFirst),
        "joint" => Ok(Order::Joint),
        "temperature_last" => Ok(Order::TemperatureLast),
        _ => Err(PyValueError::new_err(format!(
            "order must be 'top_k_first', 'joint' or 'temperature_last', not '{name}'"
        ))),
    }
}
