"""The peer of `vocab`: transformers' `train_new_from_iterator`. It makes no model.

Also counts the tokens per word of the held-out documents under the base's vocabulary, ours and its
own.

Usage: vocab_transformers.py MODEL_FOLDER TABLES OUT SIZE
"""

import json
import sys
from pathlib import Path

from frame import figures, read, timed
from transformers import AutoTokenizer

BATCH = 1000


def texts(tables: str, role: str) -> list[str]:
    documents = read(tables, "documents", ["role", "text"]).to_pylist()
    return [document["text"] for document in documents if document["role"] == role]


def main(model: str, tables: str, out: str, size: str) -> None:
    with timed("seconds"):
        train = texts(tables, "train")
        batches = (train[start : start + BATCH] for start in range(0, len(train), BATCH))
        base = AutoTokenizer.from_pretrained(model)
        base.train_new_from_iterator(batches, int(size), show_progress=False).save_pretrained(out)

    held_out = texts(tables, "validation")
    words = sum(len(text.split()) for text in held_out)
    for name, folder in [("base", model), ("own", Path(tables, "start")), ("peer", out)]:
        encoded = AutoTokenizer.from_pretrained(folder)(held_out, add_special_tokens=False)
        figures[name] = sum(map(len, encoded["input_ids"])) / words
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
