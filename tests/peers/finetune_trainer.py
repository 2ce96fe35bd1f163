"""The peer of `finetune`: transformers' token classification, with `Trainer` at its defaults.

Every piece of a word is labelled, and a word is read by its first piece, as `finetune` does. Tags
are read as conlleval reads them.

Usage: finetune_trainer.py MODEL_FOLDER TASK_FOLDER EPOCHS BATCH LEARNING_RATE SEED
"""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from frame import figures, read, run
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
    set_seed,
)

OUTSIDE, BEGIN, INSIDE, IGNORED = 0, 1, 2, -100
MAX_TOKENS, OVERLAP = 512, 127

Document = dict[str, Any]


def entities(document: Document) -> list[tuple[int, int]]:
    return list(zip(document["char_starts"], document["char_ends"], strict=True))


def windows(tokenizer: Any, documents: list[Document]) -> Iterator[tuple[Document, Any]]:
    for document in documents:
        encoded = tokenizer(
            document["text"],
            truncation=True,
            max_length=MAX_TOKENS,
            stride=OVERLAP,
            return_overflowing_tokens=True,
        )
        for encoding in encoded.encodings:
            yield document, encoding


def example(document: Document, encoding: Any) -> dict[str, list[int]]:
    labels = [IGNORED if word is None else OUTSIDE for word in encoding.word_ids]
    for start, end in entities(document):
        for index, (first, last) in enumerate(encoding.offsets):
            if labels[index] != IGNORED and first < end and start < last:
                labels[index] = BEGIN if first <= start else INSIDE
    return {"input_ids": encoding.ids, "labels": labels}


def decode(encoding: Any, tags: Any) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    previous_word, is_open = None, False
    for word, (start, end), tag in zip(encoding.word_ids, encoding.offsets, tags, strict=False):
        if word is None:
            continue
        continues = is_open and (word == previous_word or tag == INSIDE)
        is_open = continues or (word != previous_word and tag != OUTSIDE)
        if is_open:
            found.append((found.pop()[0] if continues else start, end))
        previous_word = word
    return found


def main(base: str, task: str, epochs: str, batch: str, learning_rate: str, seed: str) -> None:
    set_seed(int(seed))
    tokenizer = AutoTokenizer.from_pretrained(base)
    documents = read(task, "task_documents").to_pylist()
    train, validation, test = (
        list(windows(tokenizer, [document for document in documents if document["split"] == split]))
        for split in ["train", "validation", "test"]
    )
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            num_train_epochs=int(epochs),
            per_device_train_batch_size=int(batch),
            learning_rate=float(learning_rate),
            warmup_steps=0.05,
            weight_decay=0.01,
            eval_strategy="epoch",
            save_strategy="epoch",
            load_best_model_at_end=True,
            seed=int(seed),
        )
        trainer = Trainer(
            AutoModelForTokenClassification.from_pretrained(base, num_labels=3),
            arguments,
            DataCollatorForTokenClassification(tokenizer),
            train_dataset=[example(*window) for window in train],
            eval_dataset=[example(*window) for window in validation],
        )
        trainer.train()
        test_examples: Any = [example(*window) for window in test]
        logits = trainer.predict(test_examples).predictions

    gold, predicted = set(), set()
    for (document, encoding), tags in zip(test, np.argmax(logits, -1), strict=True):
        number = document["document_number"]
        gold |= {(number, chars) for chars in entities(document)}
        predicted |= {(number, chars) for chars in decode(encoding, tags)}
    figures["f1"] = 2 * len(gold & predicted) / (len(gold) + len(predicted))


if __name__ == "__main__":
    run(main)
