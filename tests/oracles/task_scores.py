"""Draws gold labels and predictions, and scores them with seqeval, scikit-learn and SciPy.

Usage: task_scores.py entities|classes|intervals
Prints cases with an empty line after each. A case has lines of a name, then numbers.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from seqeval.metrics import sequence_labeling
from sklearn.metrics import precision_recall_fscore_support

CASES = 60
LABELS = 6
random = np.random.default_rng(0)


def show(name: str, values: ArrayLike) -> None:
    print(name, *np.ravel(values).tolist())


def show_scores(present: list[int], scores: Callable[..., Any]) -> None:
    show("present", present)
    *by_label, support = scores(average=None, zero_division=0)
    show("by_label", np.transpose(by_label))
    show("support", support)
    for average in ["micro", "macro"]:
        show(average, scores(average=average, zero_division=0)[:3])


def with_mistakes(gold: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.where(random.random(gold.shape) < random.random(), others, gold)


def entities() -> None:
    tags = ["O"] * 8 + [f"{prefix}-{label}" for prefix in "BIES" for label in range(LABELS)]
    gold, others = random.choice(tags, (2, random.integers(1, 12), random.integers(4, 20)))
    sides = {"gold": gold.tolist(), "predicted": with_mistakes(gold, others).tolist()}
    present = set()
    for name, sentences in sides.items():
        found = [
            (document, start, last + 1, int(label))
            for document, sentence in enumerate(sentences)
            for label, start, last in sequence_labeling.get_entities(sentence)
        ]
        show(name, found)
        present |= {label for *_, label in found}
    scores = partial(sequence_labeling.precision_recall_fscore_support, *sides.values())
    show_scores(sorted(present), scores)


def classes() -> None:
    documents = random.integers(2, 40)
    several_labels = random.random() < 0.5
    if several_labels:
        gold, others = random.random((2, documents, LABELS)) < [0.6, 0.4, 0.2, 0.1, 0.02, 0]
    else:
        gold, others = random.integers(0, random.integers(2, LABELS), (2, documents))
    sides = {"gold": gold, "predicted": with_mistakes(gold, others)}
    seen = set()
    for name, side in sides.items():
        pairs = np.argwhere(side).tolist() if several_labels else list(enumerate(side.tolist()))
        show(name, [(document, 0, 0, label) for document, label in pairs])
        seen |= {label for _, label in pairs}
    # Of an indicator matrix, scikit-learn would also average the columns that are all zero.
    labels = sorted(seen) if several_labels else None
    scores = partial(precision_recall_fscore_support, *sides.values(), labels=labels)
    show_scores(sorted(seen), scores)


def intervals() -> None:
    count = random.choice([2, 3, 4, 5, 6, 10, 31, 200, 1001])
    x = random.uniform(0, 10, count)
    y = 0.8 + random.normal(0, 0.01) * x + random.normal(0, 0.05, count)
    show("x", x)
    show("y", y)
    show("mean", [y.mean(), *stats.t.interval(0.95, count - 1, y.mean(), stats.sem(y))])
    line = stats.linregress(x, y)
    bounds = stats.t.interval(0.95, count - 2, line.slope, line.stderr) if count > 2 else []
    show("slope", [line.slope, *bounds])
    show("intercept", line.intercept)


if __name__ == "__main__":
    draw = {"entities": entities, "classes": classes, "intervals": intervals}[sys.argv[1]]
    for _ in range(CASES):
        draw()
        print()
