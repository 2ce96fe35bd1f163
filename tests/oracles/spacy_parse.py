"""Prints spaCy's analysis of each text in a JSON list.

Usage: spacy_parse.py MODEL_FOLDER TEXTS.json
"""

import json
import sys
from pathlib import Path

import spacy
from spacy.tokens import Doc


def analysis(doc: Doc) -> dict[str, object]:
    chunks = doc.noun_chunks if doc.lang_ in ("nl", "en", "sv") else []
    return {
        "tokens": [[token.idx, token.text] for token in doc],
        "tags": [token.pos_ for token in doc],
        "heads": [token.head.i for token in doc],
        "labels": [token.dep_ for token in doc],
        "sentences": [[sentence.start, sentence.end] for sentence in doc.sents],
        "noun_chunks": [[chunk.start, chunk.end] for chunk in chunks],
    }


def main(model: Path, texts: Path) -> None:
    nlp = spacy.load(model, exclude=["ner", "senter", "lemmatizer"])
    print(json.dumps([analysis(doc) for doc in nlp.pipe(json.loads(texts.read_bytes()))]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
