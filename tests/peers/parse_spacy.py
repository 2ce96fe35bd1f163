"""The peer of `parse`: spaCy in one process, without the components that `parse` skips too.

Usage: parse_spacy.py MODEL_FOLDER DOCUMENTS.jsonl
"""

import json
import sys
import time
from pathlib import Path

import spacy


def main(model: Path, documents: Path) -> None:
    unused = ["lemmatizer", "ner", "senter"]
    # Where a morphologizer gives the universal tags, nothing needs the fine ones.
    if (model / "morphologizer").is_dir():
        unused.append("tagger")
    nlp = spacy.load(model, exclude=unused)
    with documents.open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]

    tokens = 0
    counting = 0.0
    start = time.perf_counter()
    for doc in nlp.pipe(texts):
        parsed = time.perf_counter()
        tokens += sum(not token.is_space for token in doc)
        counting += time.perf_counter() - parsed
    print(json.dumps({"tokens": tokens, "seconds": time.perf_counter() - start - counting}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
