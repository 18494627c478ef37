"""The sampler's settings. warpkit-llm's own tests check its arithmetic."""

import numpy as np
import pytest
import warpkit_gpu as wk
from support import assert_same

LOGITS = np.log(np.array([0.1, 0.4, 0.2, 0.3], "float32"))


def rows(library, count):
    return library.put(np.tile(LOGITS, (count, 1)))


def tokens(*ids):
    return np.array(ids, "int32")


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_greedy_is_argmax(library, dtype):
    logits = np.random.default_rng(0).normal(size=(3, 2, 1000)).astype(dtype)
    best = logits.argmax(-1).astype("int32")
    assert_same(library, wk.sample(library.put(logits)[:, -1], temperature=0), best[:, -1])
    assert_same(library, wk.sample(library.put(logits)[1, 0], top_k=1), best[1, 0])
    assert_same(library, wk.sample(library.put(logits[0].T.copy()).T, temperature=0), best[0])


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, [1, 4, 2, 3]),
        ({"temperature": 0.5}, [1, 16, 4, 9]),
        ({"top_k": 3}, [0, 4, 2, 3]),
        ({"top_p": 0.6}, [0, 4, 0, 3]),
        ({"min_p": 0.6}, [0, 4, 0, 3]),
        ({"top_k": 2, "top_p": 0.5}, [0, 1, 0, 0]),
        ({"top_k": 2, "top_p": 0.5, "order": "joint"}, [0, 4, 0, 3]),
    ],
)
def test_frequencies(library, settings, weights):
    count, shares = 2000, np.array(weights) / sum(weights)
    drawn = np.bincount(
        library.get(wk.sample(rows(library, count), seed=1, **settings)), minlength=4
    )
    assert (np.abs(drawn - count * shares) <= 4 * np.sqrt(count * shares * (1 - shares))).all()


def test_a_token_depends_only_on_its_seed_and_position(library):
    drawn = library.get(wk.sample(rows(library, 64), seed=100, position=7))
    assert_same(
        library,
        wk.sample(rows(library, 64), seed=library.put(np.arange(163, 99, -1)), position=[7]),
        drawn[::-1],
    )
    np.testing.assert_array_equal(wk.sample(np.tile(LOGITS, (64, 1)), seed=100, position=7), drawn)
    assert (library.get(wk.sample(rows(library, 64), seed=100, position=8)) != drawn).any()
    assert (
        library.get(wk.sample(rows(library, 64))) != library.get(wk.sample(rows(library, 64)))
    ).any()


def test_masks_biases_penalties_and_bad_rows(library):
    def greedy(**settings):
        return wk.sample(rows(library, 2), **{"temperature": 0, **settings})

    assert_same(
        library, greedy(mask=library.put(np.array([[0b0101], [0]], "int32"))), tokens(2, -1)
    )
    assert_same(library, greedy(bias=([[0], [-1]], [[9.0], [9.0]])), tokens(0, 1))
    history = [[1, 3], [1, 3]]
    assert_same(library, greedy(history=history, lens=[1, 2], presence_penalty=5), tokens(3, 2))
    assert_same(library, greedy(history=history, prompt_lens=1, frequency_penalty=5), tokens(1, 1))
    assert_same(library, greedy(history=history, repetition_penalty=[1.0, 9.0]), tokens(1, 2))
    assert_same(library, greedy(temperature=[0.0, -1.0]), tokens(1, -1))


def test_lists_of_integers_are_biases_and_empty_lists_a_history():
    logits = np.zeros((2, 3), "float32")
    tokens = wk.sample(logits, temperature=0, bias=([[1], [2]], [[9], [9]]), history=[[], []])
    assert tokens.tolist() == [1, 2]
