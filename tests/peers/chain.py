"""From raw text to links and distances with the other peers, which hand over in memory.

Usage: chain.py ONTOLOGY.obo ROOT DOCUMENTS.jsonl PARSER_FOLDER LINKER_FOLDER OUT
"""

import re
from collections import defaultdict
from typing import Any

import pandas as pd
import pyarrow as pa
from distance_scipy import distances
from frame import run, write
from link_faiss import matches
from ontology_pandas import descendants
from parse_spacy import parse
from span_rules import Tree
from term_dict import TermDict

THRESHOLD = 0.85
Rows = list[dict[str, Any]]


def read_obo(path: str, root: str) -> tuple[Rows, pd.DataFrame]:
    with pa.input_stream(path) as file:
        stanzas = file.read().decode().split("\n\n")
    terms, edges = [], []
    for stanza in stanzas:
        if stanza.startswith("[Term]") and "\nis_obsolete: true" not in stanza:
            [concept] = re.findall(r"\nid: (\S+)", stanza)
            [name] = re.findall(r"\nname: (.+)", stanza)
            for term in {name, *re.findall(r'\nsynonym: "(.+?)" EXACT', stanza)}:
                terms.append({"concept_id": concept, "term": term, "preferred": term == name})
            edges += [(concept, parent) for parent in re.findall(r"\nis_a: (\S+)", stanza)]
    is_a = pd.DataFrame(edges, columns=["child_id", "parent_id"])
    linkable = set(descendants(is_a, [root]))
    return [term for term in terms if term["concept_id"] in linkable], is_a


def without_overlaps(links: Rows) -> Rows:
    """Of overlapping links to one concept, keeps the best, and then the shortest."""
    kept: dict[tuple[int, str], Rows] = defaultdict(list)
    for link in sorted(
        links, key=lambda it: (-it["score"], it["method"] != "exact", len(it["text"]))
    ):
        rivals = kept[link["sentence_id"], link["concept_id"]]
        start, end = link["char_start"], link["char_end"]
        if all(rival["char_end"] <= start or end <= rival["char_start"] for rival in rivals):
            rivals.append(link)
    return [link for rivals in kept.values() for link in rivals]


def main(obo: str, root: str, documents: str, parser: str, linker: str, out: str) -> None:
    terms, is_a = read_obo(obo, root)
    index = TermDict(terms)
    spans = [
        {"sentence_id": at, "char_start": start, "char_end": end, "text": row["text"][start:end]}
        for at, row in enumerate(parse(parser, documents))
        for start, end, _ in Tree(row).spans()
    ]

    strings = {span["text"] for span in spans}
    meanings = {text: (index.concept(text), "exact", 1.0) for text in filter(index.knows, strings)}
    unknown, wordings = sorted(strings - meanings.keys()), sorted({term["term"] for term in terms})
    for match in matches(linker, unknown, wordings).to_pylist():
        if match["score"] >= THRESHOLD:
            meanings[match["text"]] = (
                index.concept(match["term"]),
                "embed",
                min(match["score"], 1),
            )
    links = []
    for span in spans:
        concept, method, score = meanings.get(span["text"], (None, "", 0.0))
        if concept:
            links.append({**span, "concept_id": concept, "method": method, "score": score})
    links = without_overlaps(links)
    write(out, "links", pa.Table.from_pylist(links))

    linked = sorted({link["concept_id"] for link in links})
    write(out, "distances", distances(is_a, linked, len(linked)))


if __name__ == "__main__":
    run(main)
