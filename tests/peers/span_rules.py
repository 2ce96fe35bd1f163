"""The span rules of docs/method.md, for one English sentence."""

import unicodedata
from pathlib import Path
from typing import Any

MAX_TOKENS = 10
DEEPEST_MODIFIER = 4
# Where several rules find one span, the first names it.
RULES = ["chunk", "bare_chunk", "noun", "proper_noun", "adjective", "phrase", "prepositional"]
CHUNK, BARE_CHUNK, NOUN, PROPER_NOUN, ADJECTIVE, PHRASE, PREPOSITIONAL = range(len(RULES))
STOP_WORDS_FILE = Path(__file__).parents[2] / "pipeline/linking/src/stop_words/en.txt"
STOP_WORDS = set(STOP_WORDS_FILE.read_text().split())
PLAIN = str.maketrans(
    "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2018\u2019",
    "-------''",
    "\xad\u200b\u200c\u200d\u2060\ufeff",
)


def tidy(text: str) -> str:
    """The normal form, but for case."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(PLAIN)
    return " ".join(text.split())


def has_letter(word: str) -> bool:
    return word.isalpha() or any(map(str.isalpha, word))


def has_letter_or_digit(word: str) -> bool:
    return word.isalnum() or any(map(str.isalnum, word))


class Tree:
    def __init__(self, sentence: dict[str, Any]) -> None:
        text, self.sentence = sentence["text"], sentence
        self.starts, self.ends = sentence["token_starts"], sentence["token_ends"]
        self.words = [text[a:b] for a, b in zip(self.starts, self.ends, strict=True)]
        self.tags, self.heads, self.labels = sentence["tags"], sentence["heads"], sentence["labels"]
        self.letters = [has_letter(word) for word in self.words]
        several = sum(self.letters) > 1
        self.verbless = not several or not ("VERB" in self.tags or "AUX" in self.tags)
        self.in_capitals = several and not any(map(str.islower, text))
        self.nouns = [self.is_noun(token) for token in range(len(self.words))]

    def is_noun(self, token: int) -> bool:
        tag = self.tags[token]
        if tag in {"NOUN", "PROPN"}:
            return True
        if tag in {"ADV", "INTJ", "SYM", "X"}:
            nominal = self.labels[token] in {"nsubj", "nsubj:pass", "obj", "dobj"}
            return nominal or (self.verbless and self.heads[token] == token)
        return self.verbless and self.heads[token] == token and tag in {"ADP", "DET", "VERB"}

    def is_acronym(self, token: int) -> bool:
        word = self.words[token]
        return word.isupper() and word.isalpha() and len(word) > 1 and not self.in_capitals

    def has_content(self, token: int) -> bool:
        return (
            self.letters[token]
            and (self.nouns[token] or self.tags[token] not in {"PRON", "DET"})
            and (tidy(self.words[token]).lower() not in STOP_WORDS or self.is_acronym(token))
        )

    def modifies_noun(self, adjective: int) -> bool:
        first = self.heads[adjective] if self.labels[adjective] == "conj" else adjective
        return self.labels[first] in {"amod", "compound"} and self.nouns[self.heads[first]]

    def belongs(self, token: int, noun: int) -> bool:
        child = token
        for _ in range(DEEPEST_MODIFIER):
            if child != noun and self.heads[child] == noun:
                break
            child = self.heads[child]
        else:
            return False
        label = self.labels[child]
        if label in {"nmod", "appos"}:
            return child == token and abs(token - noun) == 1 and self.tags[token] != "PRON"
        if label == "punct":
            return self.words[token] == "-"
        return label in {"amod", "compound", "fixed", "flat", "flat:name"}

    def phrase(self, noun: int) -> tuple[int, int]:
        start, end = noun, noun + 1
        first, last = max(0, noun - MAX_TOKENS), min(len(self.words), end + MAX_TOKENS)
        while start > first and self.belongs(start - 1, noun):
            start -= 1
        while end < last and self.belongs(end, noun):
            end += 1
        return start, end

    def object_of(self, preposition: int, noun: int) -> int | None:
        label, head = self.labels[preposition], self.heads[preposition]
        if label == "case" and self.heads[head] == noun and head > preposition:
            return head
        if label == "prep" and head == noun:
            for token in range(preposition + 1, len(self.words))[:MAX_TOKENS]:
                if self.heads[token] == preposition and self.labels[token] == "pobj":
                    return token
        return None

    def candidates(self) -> list[tuple[int, int, int]]:
        found, tags = [], self.tags
        chunks = zip(self.sentence["chunk_starts"], self.sentence["chunk_ends"], strict=True)
        for start, end in chunks:
            found.append((start, end, CHUNK))
            while start < end and tags[start] in {"DET", "PRON"}:
                start += 1
            found.append((start, end, BARE_CHUNK))
        for token, tag in enumerate(tags):
            if self.nouns[token]:
                start, end = self.phrase(token)
                found.append((token, token + 1, PROPER_NOUN if tag == "PROPN" else NOUN))
                found.append((start, end, PHRASE))
                target = self.object_of(end, token) if end < len(tags) else None
                if target is not None and tags[target] != "PRON":
                    _, end = self.phrase(target)
                    found += [(start, end, PREPOSITIONAL), (token, end, PREPOSITIONAL)]
            elif tag == "ADJ" and not self.modifies_noun(token):
                found.append((token, token + 1, ADJECTIVE))
            elif tag in {"ADP", "ADV", "CCONJ", "SCONJ", "SYM", "X"} and self.is_acronym(token):
                found.append((token, token + 1, PROPER_NOUN))
        return found

    def without_outer_punctuation(self, start: int, end: int) -> tuple[int, int]:
        words = self.words
        while start < end and not has_letter_or_digit(words[start]):
            if words[start] == "(" and ")" in words[start:end]:
                break
            start += 1
        while start < end and not has_letter_or_digit(words[end - 1]):
            if words[end - 1] == ")" and "(" in words[start:end]:
                break
            end -= 1
        return start, end

    def spans(self) -> list[tuple[int, int, str]]:
        """The character offsets and the rule of each."""
        rules: dict[tuple[int, int], int] = {}
        for start, end, rule in self.candidates():
            tokens = self.without_outer_punctuation(start, end)
            rules[tokens] = min(rule, rules.get(tokens, rule))
        return [
            (self.starts[start], self.ends[end - 1], RULES[rule])
            for (start, end), rule in sorted(rules.items())
            if end - start <= MAX_TOKENS and any(map(self.has_content, range(start, end)))
        ]
