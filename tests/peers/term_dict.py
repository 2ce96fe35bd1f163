"""Exact matching as docs/method.md has it, for terms whose ontology says nothing of case."""

import re
from collections import defaultdict
from typing import Any

from span_rules import tidy

LONGEST_ACRONYM = 5


def required_capitals(term: str) -> list[int]:
    capitals = []
    for word in re.finditer(r"[^\W_]+", term):
        upper = [at for at in range(*word.span()) if term[at].isupper()]
        if 2 <= len(upper) <= LONGEST_ACRONYM and len(upper) > sum(map(str.islower, word[0])):
            capitals += upper
    return capitals


class TermDict:
    def __init__(self, terms: list[dict[str, Any]]) -> None:
        self.entries = defaultdict(list)
        for row in terms:
            term = tidy(row["term"])
            capitals = [] if term[1:].islower() else required_capitals(term)
            self.entries[term.lower()].append((row["concept_id"], row["preferred"], capitals))

    def knows(self, text: str) -> bool:
        return tidy(text).lower() in self.entries

    def concept(self, text: str) -> str | None:
        text = tidy(text)
        entries = self.entries.get(text.lower())
        if entries is None:
            return None
        fitting = [entry for entry in entries if all(text[at].isupper() for at in entry[2])]
        concepts = {concept for concept, _, _ in fitting}
        if len(concepts) > 1:
            concepts = {concept for concept, preferred, _ in fitting if preferred}
        return concepts.pop() if len(concepts) == 1 else None
