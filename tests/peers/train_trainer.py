"""A peer of `train`: masked language modelling with transformers' Trainer at its fastest stock
settings. Those are batches grouped by length, fused AdamW, bf16 where the device has it, and on
request torch.compile."""

import random
import tempfile
from typing import Any

import torch
from train_common import argument_parser, clock, evenly_spaced, report
from transformers import (
    AutoModelForMaskedLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.trainer_pt_utils import get_length_grouped_indices

Batch = list[list[int]]

# Trainer sorts this many batches at a time, once a corpus has 200 batches.
SORTED_TOGETHER = 50
GPU_LOADERS = 4


class LossKeepingTrainer(Trainer):
    """Leaves each step's loss on the device. Logging it would make every step wait."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.losses: list[torch.Tensor] = []

    def training_step(self, *arguments: Any, **keywords: Any) -> torch.Tensor:
        self.losses.append(super().training_step(*arguments, **keywords))
        return self.losses[-1]


class Stopwatch(TrainerCallback):
    def __init__(self, device: str, steps: tuple[int, int]) -> None:
        self.device, self.steps = device, steps
        self.times: list[float] = []

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step in self.steps:
            self.times.append(clock(self.device))


def grouped_batches(sentences: list[list[int]], size: int) -> list[Batch]:
    """The batches that `group_by_length` makes of a large corpus, shortest first.

    Its own first steps would be the longest batches, and it groups a small corpus less well.
    Either would make a short run slower than a real one.
    """
    group = size * SORTED_TOGETHER
    lengths = [len(ids) for ids in sentences[: len(sentences) // group * group]]
    if not lengths:
        raise ValueError(f"grouping by length needs {group} sentences or more")
    order = get_length_grouped_indices(lengths, size, mega_batch_mult=SORTED_TOGETHER)
    batches = [[sentences[i] for i in order[at : at + size]] for at in range(0, len(order), size)]
    return sorted(batches, key=lambda batch: max(map(len, batch)))


def has_bf16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--compile", action="store_true", help="use torch.compile")
    arguments = parser.parse_args()
    work, settings, device = arguments.workload, arguments.workload["settings"], arguments.device
    random.seed(0)
    torch.manual_seed(0)
    random.shuffle(work["sentences"])
    grouped = grouped_batches(work["sentences"], work["batch"])
    timed = evenly_spaced(grouped, arguments.steps)
    one_of_each_length = list({max(map(len, batch)): batch for batch in timed}.values())
    # The longest comes first, so that the timed steps find their memory at hand.
    warm_up = [timed[-1], *evenly_spaced(one_of_each_length, arguments.warm_up - 1)]
    batches = warm_up + timed

    stopwatch = Stopwatch(device, (len(warm_up), len(batches)))
    with tempfile.TemporaryDirectory() as scratch:
        trainer = LossKeepingTrainer(
            model=AutoModelForMaskedLM.from_pretrained(arguments.model, dtype=torch.float32),
            args=TrainingArguments(
                output_dir=scratch,
                use_cpu=device == "cpu",
                per_device_train_batch_size=work["batch"],
                num_train_epochs=1,
                train_sampling_strategy="sequential",
                learning_rate=settings["learning_rate"],
                weight_decay=settings["weight_decay"],
                max_grad_norm=settings["clip_norm"],
                optim="adamw_torch_fused",
                bf16=has_bf16(device),
                torch_compile=arguments.compile,
                dataloader_num_workers=GPU_LOADERS if device == "cuda" else 0,
                dataloader_pin_memory=device == "cuda",
                accelerator_config={"non_blocking": device == "cuda"},
                logging_nan_inf_filter=False,
                logging_strategy="no",
                save_strategy="no",
                report_to="none",
                disable_tqdm=True,
            ),
            train_dataset=[{"input_ids": ids} for batch in batches for ids in batch],
            data_collator=DataCollatorForLanguageModeling(
                AutoTokenizer.from_pretrained(arguments.model),
                mlm_probability=settings["mask_rate"],
            ),
            callbacks=[stopwatch],
        )
        trainer.train()
    tokens = [sum(map(len, batch)) for batch in batches]
    losses = [(loss.item(), count) for loss, count in zip(trainer.losses, tokens, strict=True)]
    start, end = stopwatch.times
    report(sum(tokens[len(warm_up) :]), end - start, losses, [])


if __name__ == "__main__":
    main()
