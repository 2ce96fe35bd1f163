"""Counts the operations of the matrix products behind `matches`, from the linker's shapes.

Texts with the same tokens count once for the encoder, which need not embed them twice.

Usage: link_operations.py MODEL_FOLDER TABLES
"""

import json
from pathlib import Path

from frame import figures, read, run
from tokenizers import Tokenizer


def main(model: str, tables: str) -> None:
    config = json.loads(Path(model, "config.json").read_text())
    width, inner = config["hidden_size"], config["intermediate_size"]
    tokenizer = Tokenizer.from_file(str(Path(model, "tokenizer.json")))
    tokenizer.no_padding()
    strings = read(tables, "matches", ["text"])["text"].to_pylist()
    terms = read(tables, "terms", ["term"])["term"].unique().to_pylist()

    distinct = {tuple(tokenizer.encode(text).ids) for text in strings + terms}
    weights = 4 * width * width + 2 * width * inner
    in_layer = sum(2 * weights * n + 4 * width * n * n for n in map(len, distinct))
    figures["encoder"] = float(config["num_hidden_layers"] * in_layer)
    figures["search"] = 2.0 * width * len(strings) * len(terms)


if __name__ == "__main__":
    run(main)
