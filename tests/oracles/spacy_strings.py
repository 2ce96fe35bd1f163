"""Prints the tables that are code in spaCy and in Python, and so are in no model folder."""

import json
import sys
import unicodedata

from spacy.lang.lex_attrs import word_shape
from spacy.lang.norm_exceptions import BASE_NORMS
from spacy.symbols import IDS

characters = map(chr, range(sys.maxunicode + 1))
assigned = "".join(c for c in characters if unicodedata.category(c) not in ("Cn", "Co", "Cs"))
tables = {
    "symbols": IDS,
    "norms": BASE_NORMS,
    "characters": assigned,
    "shapes": "".join(map(word_shape, assigned)),
    "spaces": "".join(filter(str.isspace, assigned)),
}
print(json.dumps(tables))
