"""What transformers and plain PyTorch compute for task models, one unpadded window at a time.

Reads a JSON list of jobs, each naming a function below and its arguments, and prints their results
as a JSON list. Jobs come in lists because the imports take seconds.
"""

import json
import math
import re
import sys
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import transformers
from transformers import AutoConfig, AutoTokenizer, get_linear_schedule_with_warmup

Json = dict[str, Any]


def load(folder: str) -> Any:
    """The model without dropout, in the class that it names. No weight may be missing."""
    (name,) = AutoConfig.from_pretrained(folder).architectures or []
    model, report = getattr(transformers, name).from_pretrained(folder, output_loading_info=True)
    assert not report["missing_keys"] and not report["mismatched_keys"], report
    return model.eval()


@torch.no_grad()
def outputs(folder: str, texts: list[str]) -> Json:
    """The token ids and logits of texts that fit one window, less those of special tokens."""
    model, tokenizer = load(folder), AutoTokenizer.from_pretrained(folder)
    ids = [tokenizer(text).input_ids for text in texts]
    logits = [model(torch.tensor([window])).logits[0] for window in ids]
    return {
        "token_ids": ids,
        "logits": [(rows[1:-1] if rows.dim() == 2 else rows).flatten().tolist() for rows in logits],
        "names": [model.config.id2label[output] for output in range(model.config.num_labels)],
        "problem_type": model.config.problem_type,
    }


def entities(folder: str, texts: list[str]) -> list[list[list[Any]]]:
    find = transformers.pipeline("token-classification", folder, aggregation_strategy="first")
    return [[[e["start"], e["end"], e["entity_group"]] for e in find(text)] for text in texts]


def entity_loss(model: Any, tokenizer: Any, documents: list[Json], settings: Json) -> torch.Tensor:
    logits, tags = [], []
    for document in documents:
        encoding = tokenizer(document["text"], return_offsets_mapping=True)
        logits.append(model(torch.tensor([encoding.input_ids])).logits[0, 1:-1])
        for start, _ in encoding.offset_mapping[1:-1]:
            around = [m for m in document["marks"] if m["start"] <= start < m["end"]]
            names = [("B-" if m["start"] == start else "I-") + m["label"] for m in around]
            tags.append(model.config.label2id[names[0] if names else "O"])
    weights = torch.full([model.config.num_labels], settings["entity_weight"])
    weights[model.config.label2id["O"]] = settings["outside_weight"]
    return F.cross_entropy(torch.cat(logits), torch.tensor(tags), weights)


def class_loss(model: Any, documents: list[Json]) -> torch.Tensor:
    logits, targets = [], torch.zeros(len(documents), model.config.num_labels)
    for row, document in enumerate(documents):
        of_windows = [model(torch.tensor([window])).logits[0] for window in document["windows"]]
        logits.append(torch.stack(of_windows).amax(0))
        for mark in document["marks"]:
            targets[row, model.config.label2id[mark["label"]]] = 1
    if model.config.problem_type == "multi_label_classification":
        return F.binary_cross_entropy_with_logits(torch.stack(logits), targets)
    return F.cross_entropy(torch.stack(logits), targets.argmax(1))


def training(folder: str, documents: list[Json], settings: Json) -> list[float]:
    """The loss before each step and after the last, where each step takes all documents."""
    model, tokenizer = load(folder), AutoTokenizer.from_pretrained(folder)
    layers, steps = model.config.num_hidden_layers, settings["epochs"]

    def loss() -> torch.Tensor:
        if "ForToken" in type(model).__name__:
            return entity_loss(model, tokenizer, documents, settings)
        return class_loss(model, documents)

    def depth(name: str) -> int:
        if layer := re.search(r"\.layer\.(\d+)\.", name):
            return int(layers - int(layer[1]))
        return int(layers + 1) if ".embeddings." in name else 0

    optimiser = torch.optim.AdamW(
        {
            "params": [parameter],
            "lr": settings["learning_rate"] * settings["layer_decay"] ** depth(name),
            "weight_decay": settings["weight_decay"] if parameter.dim() > 1 else 0.0,
        }
        for name, parameter in model.named_parameters()
    )
    warmup = math.ceil(settings["warmup_share"] * steps)
    schedule = get_linear_schedule_with_warmup(optimiser, warmup, steps)
    losses = []
    for _ in range(steps):
        value = loss()
        value.backward()
        losses.append(value.item())
        torch.nn.utils.clip_grad_norm_(model.parameters(), settings["clip_norm"])
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return [*losses, loss().item()]


torch.set_num_threads(1)
jobs = json.loads(Path(sys.argv[1]).read_text())
print(json.dumps([globals()[job.pop("function")](**job) for job in jobs]))
