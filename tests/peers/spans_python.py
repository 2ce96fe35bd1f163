"""The peer of `spans` and `link-exact`: a loop over parsed sentences, and a dict of terms.

Usage: spans_python.py TABLES OUT
"""

from pathlib import Path

import pyarrow as pa
import pyarrow.dataset
from frame import read, run, timed, writer
from span_rules import Tree
from term_dict import TermDict

TREE = "sentence_id text token_starts token_ends tags heads labels chunk_starts chunk_ends".split()
PLACE = [("sentence_id", "int64"), ("char_start", "int32"), ("char_end", "int32"), ("text", "utf8")]
SPANS = pa.schema([*PLACE, ("rule", "utf8")])
LINKS = pa.schema([*PLACE, ("concept_id", "utf8")])


def as_table(rows: list[tuple[int, int, int, str, str]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def main(tables: str, out: str) -> None:
    terms = TermDict(read(tables, "terms").to_pylist())
    batches = pyarrow.dataset.dataset(Path(tables, "sentences")).to_batches(TREE, batch_size=1000)
    with writer(out, "spans", SPANS) as span_file, writer(out, "exact_links", LINKS) as link_file:
        for batch in batches:
            sentences, spans, links = batch.to_pylist(), [], []
            with timed("loop_seconds"):
                for sentence in sentences:
                    for start, end, rule in Tree(sentence).spans():
                        text = sentence["text"][start:end]
                        spans.append((sentence["sentence_id"], start, end, text, rule))
                        if concept := terms.concept(text):
                            links.append((sentence["sentence_id"], start, end, text, concept))
            span_file.write(as_table(spans, SPANS))
            link_file.write(as_table(links, LINKS))


if __name__ == "__main__":
    run(main)
