"""Checks a finished run from outside: pyarrow reads its tables, and transformers its models.

Prints what the exported model lacks, how far the stored anchors and mention vectors are from
transformers', and the scores that follow from transformers' vectors.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch
from sklearn.metrics.pairwise import cosine_similarity
from transformers import AutoModelForMaskedLM, AutoTokenizer

out, base = Path(sys.argv[1]), Path(sys.argv[2])
tokenizer = AutoTokenizer.from_pretrained(out / "model")
trained, loading = AutoModelForMaskedLM.from_pretrained(out / "model", output_loading_info=True)
untrained = AutoModelForMaskedLM.from_pretrained(base)


def table(name: str) -> list[dict[str, Any]]:
    return pq.read_table(out / name).to_pylist()


@torch.no_grad()
def states(model: Any, text: str) -> Any:
    return model.base_model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].numpy()


def mention_vector(mention: dict[str, Any]) -> Any:
    start, end = mention["char_start"], mention["char_end"]
    touched = [
        (s["char_start"], s["char_start"] + len(s["text"]))
        for s in sentences
        if s["document_key"] == mention["document_key"]
        and start - len(s["text"]) < s["char_start"] < end
    ]
    first, last = touched[0][0], touched[-1][1]
    text = documents[mention["document_key"]][first:last]
    offsets = tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
    own = [start <= first + a and first + b <= end and a < b for a, b in offsets]
    return states(trained, text)[own].mean(axis=0)


documents = {row["document_key"]: row["text"] for row in table("documents")}
sentences = table("sentences")
terms = {row["concept_id"]: row["preferred_term"] for row in table("concepts")}
mentions = [row for row in table("mention_embeddings") if row["model"] == "default"]
vectors = np.array([mention_vector(mention) for mention in mentions])
labels = np.array([mention["concept_id"] for mention in mentions])

similarity = cosine_similarity(vectors)
np.fill_diagonal(similarity, -2)
frequency = Counter(labels)
repeated = np.array([frequency[label] > 1 for label in labels])

concepts = np.unique(labels)
to_terms = cosine_similarity(vectors, [states(trained, terms[c])[1:-1].mean(0) for c in concepts])
own_term = labels[:, None] == concepts[None, :]

anchor_errors = [
    np.abs(states(untrained, terms[row["concept_id"]])[0] - row["vector"]).max()
    for row in table("anchors")
]
result = {
    "missing": len(loading["missing_keys"]),
    "anchor_error": float(max(anchor_errors)),
    "mention_error": float(np.abs(vectors - [mention["vector"] for mention in mentions]).max()),
    "nearest_neighbour": float((labels[similarity.argmax(1)] == labels)[repeated].mean()),
    "gap": float(to_terms[own_term].mean() - to_terms[~own_term].mean()),
}
print(json.dumps(result))
