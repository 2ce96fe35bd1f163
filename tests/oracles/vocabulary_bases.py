"""Writes small bases with random weights and real tokenizers into a folder.

Arguments: that folder, then those of an uncased WordPiece, a byte-level BPE and a Unigram model.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM

TOKENIZER_FILES = ["tokenizer*.json", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model"]
# A sixth of XLM-R's tokens, since each test loads its base again.
UNIGRAM_TOKENS = 40_000
SIZES = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "max_position_embeddings": 130,
}


def set_keys(path: Path, **keys: Any) -> None:
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | keys))


def copy_tokenizer(source: Path, folder: Path) -> int:
    """Returns the number of its tokens."""
    folder.mkdir(parents=True)
    for file in (file for pattern in TOKENIZER_FILES for file in source.glob(pattern)):
        shutil.copyfile(file, folder / file.name)
    pipeline = json.loads((source / "tokenizer.json").read_text())
    tokens, added = pipeline["model"]["vocab"], pipeline["added_tokens"]
    if isinstance(tokens, list):
        # The last is <mask>.
        del tokens[UNIGRAM_TOKENS:-1]
        added[-1]["id"] = UNIGRAM_TOKENS
        (folder / "tokenizer.json").write_text(json.dumps(pipeline))
    # Newer folders repeat the ids of the special tokens here.
    by_id = {token.pop("id"): token for token in added}
    set_keys(folder / "tokenizer_config.json", added_tokens_decoder=by_id, name_or_path=str(folder))
    return len(tokens)


def save(folder: Path, family: str, source: Path, head: bool = True, **settings: Any) -> None:
    size = copy_tokenizer(source, folder)
    config = AutoConfig.for_model(family, vocab_size=size, **SIZES, **settings)
    model = (AutoModelForMaskedLM if head else AutoModel).from_config(config)
    with torch.no_grad():
        # A new model's biases are 0, which would hide mistakes.
        for parameter in model.parameters():
            parameter += 0.15 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    set_keys(folder / "config.json", _name_or_path=str(folder))


def main(root: Path, word_piece: Path, byte_level: Path, unigram: Path) -> None:
    torch.manual_seed(0)
    save(root / "bert", "bert", word_piece)
    save(root / "roberta", "roberta", byte_level)
    save(root / "xlm-roberta", "xlm-roberta", unigram)
    save(root / "untied", "bert", word_piece, tie_word_embeddings=False)
    save(root / "headless", "bert", word_piece, head=False)
    save(root / "cut", "bert", word_piece)
    set_keys(root / "cut/config.json", num_hidden_layers=1)
    # As the multilingual MiniLM, whose config.json has the wrong pad_token_id.
    save(root / "bert-unigram", "bert", unigram)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>"}
    set_keys(root / "bert-unigram/tokenizer_config.json", **settings)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
