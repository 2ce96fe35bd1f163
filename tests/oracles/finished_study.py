"""Works out a study's scores again from its predictions, with scikit-learn and SciPy.

Usage: finished_study.py OUT
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from scipy import stats
from sklearn.metrics import f1_score

Row = dict[str, Any]
out = Path(sys.argv[1])


def table(name: str) -> list[Row]:
    return [
        row for part in out.rglob(f"{name}/*.parquet") for row in pq.read_table(part).to_pylist()
    ]


def marks(document: Row) -> list[tuple[Any, ...]]:
    nowhere = [None] * len(document["labels"])
    columns = [document["char_starts"] or nowhere, document["char_ends"] or nowhere]
    return [
        (document["document_number"], *mark)
        for mark in zip(document["labels"], *columns, strict=True)
    ]


documents, predictions = table("task_documents"), table("predictions")
KEY = ["model", "task", "checkpoint", "split", "metric", "fold", "seed"]
rows = table("metrics")
metrics = {tuple(row[column] for column in KEY): row for row in rows}
assert len(metrics) == len(rows), "a score stands twice"


def f1(model: str, task: str, checkpoint: Any, split: str, fold: Any, seed: int) -> float:
    of_task = [document for document in documents if document["task"] == task]
    gold = {
        mark
        for document in of_task
        if split == ("test" if fold is not None and document["fold"] == fold else document["split"])
        for mark in marks(document)
    }
    found = {
        (row["document_number"], row["label"], row["char_start"], row["char_end"])
        for row in predictions
        if [row[key] for key in ["model", "task", "checkpoint", "split", "fold", "seed"]]
        == [model, task, checkpoint, split, fold, seed]
    }
    labels = Counter(label for document in of_task for label in document["labels"])
    is_binary = len(labels) == 2 and not any(document["char_starts"] for document in of_task)
    scored = [labels.most_common()[-1][0]] if is_binary else list(labels)
    either = [mark for mark in gold | found if mark[1] in scored]
    return float(f1_score([it in gold for it in either], [it in found for it in either]))


checkpoints = defaultdict(set)
for row in table("finetuning_log"):
    checkpoints[row["model"], row["task"], row["fold"], row["seed"]].add(row["checkpoint"])

expected: dict[tuple[Any, ...], Any] = {}
for (model, task, fold, seed), kept in checkpoints.items():
    test = {number: f1(model, task, number, "test", fold, seed) for number in kept}
    if None not in kept:
        line = stats.linregress(list(test), list(test.values()))
        expected[model, task, None, "test", "slope", fold, seed] = line.slope
        expected[model, task, None, "test", "intercept", fold, seed] = line.intercept
        validation = {n: round(f1(model, task, n, "validation", fold, seed), 12) for n in kept}
        test[None] = test[max(kept, key=lambda number: (validation[number], number))]
    base = f1("base", task, None, "test", fold, seed)
    for number, value in test.items():
        expected[model, task, number, "test", "f1", fold, seed] = value
        if model != "base":
            expected[model, task, number, "test", "f1_gain", fold, seed] = value - base

by_fold: dict[Any, dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
for (*series, fold, _), value in expected.items():
    by_fold[tuple(series)][fold].append(value)
by_task = defaultdict(list)
for (model, task, *rest), folds in by_fold.items():
    samples = folds.get(None) or [float(np.mean(seeds)) for seeds in folds.values()]
    key = (model, task, *rest, None, None)
    expected[key] = np.mean(samples)
    by_task[model, "mean", *rest, None, None].append(expected[key])
    if len(samples) > 1:
        reach = stats.t.ppf(0.975, len(samples) - 1) * stats.sem(samples)
        bounds = [metrics[key]["low"], metrics[key]["high"]]
        np.testing.assert_allclose(bounds, expected[key] + np.array([-reach, reach]), atol=1e-6)
expected |= {key: np.mean(values) for key, values in by_task.items() if len(values) > 1}

assert any(value > 0 for value in expected.values()), "nothing was predicted"
for key, value in expected.items():
    assert abs(metrics[key]["value"] - value) < 1e-9, (key, metrics[key]["value"], value)
print("agree")
