"""The peer of `link-embed`, given the distinct strings that our `matches` lists.

Usage: link_faiss.py MODEL_FOLDER TABLES OUT
"""

import faiss
import pyarrow as pa
from frame import read, run, timed, write
from sentence_transformers import SentenceTransformer

# On a CPU, larger batches are slower.
BATCH = 64


def matches(model: str, strings: list[str], terms: list[str]) -> pa.Table:
    encoder = SentenceTransformer(model, device="cpu")
    index = faiss.IndexFlatIP(encoder.get_embedding_dimension())
    with timed("terms_seconds"):
        index.add(encoder.encode(terms, batch_size=BATCH, normalize_embeddings=True))
    with timed("strings_seconds"):
        vectors = encoder.encode(strings, batch_size=BATCH, normalize_embeddings=True)
    with timed("search_seconds"):
        scores, nearest = index.search(vectors, 1)
    found = [terms[term] for term in nearest[:, 0]]
    return pa.table({"text": strings, "term": found, "score": scores[:, 0]})


def main(model: str, tables: str, out: str) -> None:
    strings = read(tables, "matches", ["text"])["text"].to_pylist()
    terms = read(tables, "terms", ["term"])["term"].unique().to_pylist()
    write(out, "matches", matches(model, strings, terms))


if __name__ == "__main__":
    run(main)
