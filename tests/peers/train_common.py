"""What the peers of `train` share: their arguments, their choice of steps, and their report."""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

# Later steps say more about the order of the examples than about the loss.
COMPARED_STEPS = 8


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model", help="a Hugging Face model folder")
    parser.add_argument("workload", type=read_json, help="examples and settings, as JSON")
    parser.add_argument("--device", choices=["cpu", "cuda"], required=True)
    parser.add_argument("--warm-up", type=int, required=True, help="steps that are not timed")
    parser.add_argument("--steps", type=int, required=True, help="steps that are timed")
    return parser


def read_json(path: str) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def evenly_spaced(items: Sequence[Any], count: int) -> list[Any]:
    """The middle one of each of `count` equal stretches. Of sorted items, few stand for all."""
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def clock(device: str) -> float:
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def report(
    tokens: int,
    seconds: float,
    mlm_losses: list[tuple[float, int]],
    contrastive_losses: list[float],
) -> None:
    """Prints the real tokens and the time of the timed steps, and the losses of the first steps,
    warm-up included. Each MLM loss comes with the number of real tokens in its batch."""
    figures = {
        "tokens": tokens,
        "seconds": seconds,
        "mlm_losses": mlm_losses[:COMPARED_STEPS],
        "contrastive_losses": contrastive_losses[:COMPARED_STEPS],
    }
    print(json.dumps(figures))
