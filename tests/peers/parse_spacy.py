"""The peer of `parse`: spaCy, a process for each core, less the components that `parse` skips.

Usage: parse_spacy.py MODEL_FOLDER DOCUMENTS.jsonl OUT
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import spacy
from frame import run, timed, write
from spacy.language import Language
from spacy.tokens import Doc, Token

# In documents. The models' default of 256 is a quarter slower.
BATCH = 32


def load(model: str) -> Language:
    unused = ["lemmatizer", "ner", "senter"]
    # Where a morphologizer gives the universal tags, nothing needs the fine ones.
    if Path(model, "morphologizer").is_dir():
        unused.append("tagger")
    return spacy.load(model, exclude=unused)


def head(word: Token) -> Token:
    """White space is no word, and so no head."""
    if not word.head.is_space:
        return word.head
    return next((above for above in word.ancestors if not above.is_space), word)


def sentences(doc: Doc, document_id: str) -> Iterator[dict[str, Any]]:
    text, chunks = doc.text, [(chunk.start, chunk.end) for chunk in doc.noun_chunks]
    for sentence in doc.sents:
        words: list[Token] = []
        place = {}
        for token in sentence:
            place[token.i] = len(words)
            if not token.is_space:
                words.append(token)
        if not words:
            continue
        start, first, last = words[0].idx, sentence.start, sentence.end
        own = [(place[a], place.get(b, len(words))) for a, b in chunks if first <= a < last]
        yield {
            "document_id": document_id,
            "char_start": start,
            "text": text[start : words[-1].idx + len(words[-1])],
            "token_starts": [word.idx - start for word in words],
            "token_ends": [word.idx - start + len(word) for word in words],
            "tags": [word.pos_ for word in words],
            "heads": [place.get(head(word).i, at) for at, word in enumerate(words)],
            "labels": [word.dep_ for word in words],
            "chunk_starts": [a for a, b in own if a < b],
            "chunk_ends": [b for a, b in own if a < b],
        }


def parse(model: str, documents: str) -> list[dict[str, Any]]:
    with open(documents, encoding="utf-8") as lines:
        texts = [(row["text"], row["id"]) for row in map(json.loads, lines)]
    cores = len(os.sched_getaffinity(0))
    with timed("load_seconds"):
        nlp = load(model)
    docs = nlp.pipe(texts, as_tuples=True, batch_size=BATCH, n_process=cores)
    return [sentence for doc, name in docs for sentence in sentences(doc, name)]


def main(model: str, documents: str, out: str) -> None:
    write(out, "sentences", pa.Table.from_pylist(parse(model, documents)))


if __name__ == "__main__":
    run(main)
