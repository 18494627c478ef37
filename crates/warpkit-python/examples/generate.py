#!/usr/bin/env python3
"""Generates text with distilgpt2 on the CPU, drawing each token with `warpkit_gpu.sample`.

It needs torch and transformers. With a temperature of 0, it also checks its tokens against those of
`transformers`' own greedy search.
"""

import argparse
import sys
from typing import Any

import torch
import warpkit_gpu as wk
from transformers import AutoModelForCausalLM, AutoTokenizer


def generate(model: Any, prompt: Any, count: int, **settings: Any) -> list[int]:
    tokens: list[int] = []
    inputs, cache = prompt, None
    for position in range(count):
        step = model(inputs, past_key_values=cache)
        token = wk.sample(step.logits[:, -1], position=position, **settings)
        tokens.append(token.item())
        if tokens[-1] == model.config.eos_token_id:
            break
        inputs, cache = token[:, None], step.past_key_values
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "prompt", nargs="?", default="The quickest way to sort a billion numbers is"
    )
    parser.add_argument(
        "--model", default="distilbert/distilgpt2", help="a name on the hub, or a folder"
    )
    parser.add_argument("--tokens", type=int, default=40, help="the most to generate")
    parser.add_argument("--temperature", type=float, default=0.0)
    parser.add_argument("--top-k", type=int, default=50)
    parser.add_argument("--top-p", type=float, default=0.9)
    parser.add_argument("--seed", type=int)
    args = parser.parse_args()
    if not args.prompt or args.tokens < 1:
        parser.error("it needs a prompt, and at least one token to generate")

    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model = AutoModelForCausalLM.from_pretrained(args.model).eval()
    prompt = tokenizer(args.prompt, return_tensors="pt")
    settings = {name: getattr(args, name) for name in ["temperature", "top_k", "top_p", "seed"]}
    with torch.inference_mode():
        tokens = generate(model, prompt.input_ids, args.tokens, **settings)
    print(args.prompt + tokenizer.decode(tokens))

    if args.temperature == 0:
        theirs = model.generate(
            **prompt,
            max_new_tokens=args.tokens,
            do_sample=False,
            pad_token_id=tokenizer.eos_token_id,
        )
        if tokens != theirs[0, prompt.input_ids.shape[1] :].tolist():
            sys.exit(f"transformers gives other tokens:\n{tokenizer.decode(theirs[0])}")
        print(f"[all {len(tokens)} tokens equal those of transformers]", file=sys.stderr)


if __name__ == "__main__":
    main()
