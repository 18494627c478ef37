#!/usr/bin/env python3
"""Writes next-token logits of distilgpt2, as rows of 50,257 little-endian f32.

Needs numpy, safetensors, tokenizers 1.0 and huggingface_hub, which downloads the model (350 MB).
The rows follow evenly spaced tokens of TEXT.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

MODEL = "distilbert/distilgpt2"
LAYERS, HEADS = 6, 12
TEXT = """\
The ferry left the harbour at six in the morning, and by noon the coast had sunk below the \
horizon. Most of the passengers were on their way to the United States of America. One of them, a \
retired teacher from the north, kept a notebook in which she wrote down every bird that she saw. \
"Do you think it will rain?" she asked the cook, who shook his head and went back to his onions.

To compute the average of a list in Python, add up the items and divide by their number:

def average(items):
    total = 0
    for item in items:
        total += item
    return total / len(items)

The central bank raised interest rates by a quarter of a percentage point on Wednesday, its third \
increase this year. Officials said that prices were still rising too quickly, although the cost of \
food and fuel had begun to fall. Shares in New York closed slightly lower.

Preheat the oven to 350 degrees. Mix the flour, sugar and butter in a large bowl, then add two \
eggs and a pinch of salt. Bake for 25 minutes, or until golden brown. The days of the week are \
Monday, Tuesday, Wednesday, Thursday, Friday, Saturday and Sunday. Scientists have long known that \
the human brain uses about a fifth of the body's energy, but nobody can say exactly why we dream.\
"""

Array = Any


def softmax(x: Array) -> Array:
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def next_token_logits(weights: dict[str, Array], ids: list[int]) -> Array:
    """GPT-2's forward pass: a row of logits after each token."""

    def norm(x: Array, name: str) -> Array:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def linear(x: Array, name: str) -> Array:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    count = len(ids)
    future = np.triu(np.full((count, count), -np.inf, np.float32), 1)
    x = weights["wte.weight"][ids] + weights["wpe.weight"][:count]
    for layer in (f"h.{index}" for index in range(LAYERS)):
        projected = linear(norm(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
        query, key, value = projected.reshape(count, 3, HEADS, -1).transpose(1, 2, 0, 3)
        attention = softmax(query @ key.swapaxes(1, 2) * query.shape[-1] ** -0.5 + future)
        mixed = (attention @ value).swapaxes(0, 1).reshape(count, -1)
        x = x + linear(mixed, f"{layer}.attn.c_proj")
        wide = linear(norm(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        gelu = 0.5 * wide * (1 + np.tanh((2 / np.pi) ** 0.5 * (wide + 0.044715 * wide**3)))
        x = x + linear(gelu, f"{layer}.mlp.c_proj")
    return norm(x, "ln_f") @ weights["wte.weight"].T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--rows", type=int, default=256)
    arguments = parser.parse_args()

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    ids = tokenizer.encode(TEXT).ids
    if not 0 < arguments.rows <= len(ids):
        parser.error(f"--rows must be from 1 to {len(ids)}")
    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights = {name.removeprefix("transformer."): array for name, array in stored.items()}
    chosen = (2 * np.arange(arguments.rows) + 1) * len(ids) // (2 * arguments.rows)
    rows = next_token_logits(weights, ids)[chosen]
    rows.astype("<f4").tofile(arguments.output)


if __name__ == "__main__":
    main()
