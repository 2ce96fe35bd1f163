"""The peer of `ontobert-train`: masked language modelling with transformers' Trainer at its stock
settings, with dynamic padding. Its last line is JSON: the real `tokens` of all steps but the
first, which warms up, and the `seconds` that they took."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import pyarrow.dataset as ds
import torch
from transformers import (
    AutoModelForMaskedLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

BATCH = 128


class Clock(TrainerCallback):
    """Notes the time, and the count of tokens that are not padding, after each step."""

    def __init__(self) -> None:
        self.marks: list[tuple[float, int]] = []

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.marks.append((time.perf_counter(), int(state.num_input_tokens_seen)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a Hugging Face model folder")
    parser.add_argument("examples", type=Path, help="Parquet parts with `token_ids` and `role`")
    parser.add_argument("steps", type=int, help="the number of steps, the warm-up step included")
    arguments = parser.parse_args()
    if arguments.steps < 2:
        parser.error("the first step is not timed, so give 2 steps or more")

    parts = ds.dataset(sorted(arguments.examples.glob("*.parquet")), format="parquet")
    table = parts.to_table(columns=["token_ids"], filter=ds.field("role") == "train")
    clock = Clock()
    with tempfile.TemporaryDirectory() as scratch:
        Trainer(
            model=AutoModelForMaskedLM.from_pretrained(arguments.model),
            args=TrainingArguments(
                output_dir=scratch,
                per_device_train_batch_size=BATCH,
                max_steps=arguments.steps,
                include_num_input_tokens_seen="non_padding",
                save_strategy="no",
                report_to="none",
                disable_tqdm=True,
            ),
            train_dataset=[{"input_ids": ids} for ids in table["token_ids"].to_pylist()],
            data_collator=DataCollatorForLanguageModeling(
                AutoTokenizer.from_pretrained(arguments.model)
            ),
            callbacks=[clock],
        ).train()
    (start, tokens_before), (end, tokens) = clock.marks[0], clock.marks[-1]
    print(json.dumps({"tokens": tokens - tokens_before, "seconds": end - start}))


main()
