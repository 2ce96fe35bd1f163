"""The peer of `tokenize`: a batched `map`, whose offsets place the links.

It truncates a long sentence, where `tokenize` cuts it into windows.

Usage: tokenize_datasets.py MODEL_FOLDER TABLES OUT PROCESSES
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import Any

from datasets import Dataset, disable_progress_bars
from frame import read, run, write
from transformers import AutoTokenizer

MAX_TOKENS = 128


def main(model: str, tables: str, out: str, processes: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(model)
    links = defaultdict(list)
    columns = ["sentence_id", "char_start", "char_end", "concept_id"]
    for sentence, *link in zip(*read(tables, "links", columns).to_pydict().values(), strict=True):
        links[sentence].append(link)

    def tokenize(batch: dict[str, Any]) -> dict[str, Any]:
        encoded = tokenizer(
            batch["text"], truncation=True, max_length=MAX_TOKENS, return_attention_mask=False
        )
        starts, ends, concepts = [], [], []
        for sentence, encoding in zip(batch["sentence_id"], encoded.encodings, strict=True):
            placed = []
            if sentence in links:
                offsets = encoding.offsets
                closing = len(offsets) - 1
                for char_start, char_end, concept in links[sentence]:
                    start = bisect_left(offsets, (char_start, char_start + 1), 1, closing)
                    end = bisect_right(offsets, char_end, 1, closing, key=lambda pair: pair[1])
                    if start < end:
                        placed.append((start, end, concept))
            starts.append([start for start, _, _ in placed])
            ends.append([end for _, end, _ in placed])
            concepts.append([concept for _, _, concept in placed])
        ids = encoded["input_ids"]
        return {"token_ids": ids, "span_starts": starts, "span_ends": ends, "concept_ids": concepts}

    disable_progress_bars()
    sentences = Dataset(read(tables, "sentences", ["sentence_id", "text"]))
    # Even with num_proc=1 it would start a worker.
    workers = None if processes == "1" else int(processes)
    examples = sentences.map(tokenize, batched=True, remove_columns="text", num_proc=workers)
    write(out, "examples", examples.data.table)


if __name__ == "__main__":
    run(main)
