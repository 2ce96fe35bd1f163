"""Writes a small random BERT whose vocabulary is the sample's, for the end-to-end tests."""

import re
import sys
from pathlib import Path

import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

folder, corpus = Path(sys.argv[1]), Path(sys.argv[2])
text = " ".join(file.read_text(encoding="utf-8") for file in sorted(corpus.iterdir())).lower()
letters = sorted(set(text) - set(" \r\n"))
pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
pieces += sorted(set(re.findall(r"\w\w+", text)))

torch.manual_seed(0)
config = BertConfig(
    vocab_size=len(pieces),
    hidden_size=32,
    num_hidden_layers=2,
    num_attention_heads=2,
    intermediate_size=64,
    max_position_embeddings=256,
    initializer_range=0.2,
)
BertForMaskedLM(config).save_pretrained(folder)
vocabulary = {piece: index for index, piece in enumerate(pieces)}
BertTokenizer(vocab=vocabulary, strip_accents=False).save_pretrained(folder)
