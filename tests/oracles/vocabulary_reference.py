"""Checks starting models with transformers.

Reads a JSON list of jobs, each the name of a function below and its arguments, and prints the list
of their results. Jobs come in lists because the imports take seconds.
"""

import json
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from transformers import AutoModelForMaskedLM, AutoTokenizer

VOCABULARY_ROWS = (
    "word_embeddings.weight",
    "decoder.weight",
    "decoder.bias",
    "predictions.bias",
    "lm_head.bias",
)


def load(folder: str) -> Any:
    model, report = AutoModelForMaskedLM.from_pretrained(folder, output_loading_info=True)
    assert not report["missing_keys"] and not report["mismatched_keys"], report
    return model.eval()


@cache
def pipeline(folder: str) -> Any:
    return Tokenizer.from_file(f"{folder}/tokenizer.json")


def weights(folder: str) -> dict[str, torch.Tensor]:
    tensors = load_file(f"{folder}/model.safetensors")
    return {name.removeprefix("bert."): tensor for name, tensor in tensors.items()}


def agrees(folder: str, texts: list[str], ids: list[list[int]], logits: list[float]) -> None:
    """`logits` are those of the first text."""
    tokenizer, model = AutoTokenizer.from_pretrained(folder), load(folder)
    assert len(tokenizer) == model.config.vocab_size
    assert tokenizer.pad_token_id == model.config.pad_token_id
    for text, ours in zip(texts, ids, strict=True):
        theirs = tokenizer(text).input_ids
        assert theirs == ours, (type(tokenizer), text, theirs, ours)
        assert pipeline(folder).encode(text).ids == ours, (type(tokenizer), text)
    expected = model(torch.tensor(ids[:1])).logits.flatten()
    torch.testing.assert_close(torch.tensor(logits), expected, atol=1e-4, rtol=1e-4)


def splitter(base: Any) -> Callable[[str], list[int]]:
    """Gives a new token's pieces, which start a word only if the token does."""
    if not isinstance(base.model, WordPiece):
        return lambda token: [piece.id for piece in base.model.tokenize(token)]
    # A vocabulary in which a word can start only with what continues one in the base.
    inner = {token: id for token, id in base.get_vocab().items() if token.startswith("##")}
    starts = {token[2:]: id for token, id in inner.items()}
    unknown = base.token_to_id("[UNK]")
    inside = WordPiece(inner | starts | {"[UNK]": unknown}, unk_token="[UNK]")

    def pieces(token: str) -> list[int]:
        text = base.normalizer.normalize_str(token.removeprefix("##"))
        model = inside if token.startswith("##") else base.model
        return [piece.id for piece in model.tokenize(text)] or [unknown]

    return pieces


def inherits(folder: str, base: str, in_base: list[bool]) -> None:
    tokens = [pipeline(folder).id_to_token(id) for id in range(len(in_base))]
    kept, split = [pipeline(base).token_to_id(token) for token in tokens], splitter(pipeline(base))
    assert [id is not None for id in kept] == in_base and any(in_base) and not all(in_base)
    pieces = [split(token) if id is None else [id] for token, id in zip(tokens, kept, strict=True)]

    layers = json.loads(Path(base, "config.json").read_text())["num_hidden_layers"]
    old = {name: t for name, t in weights(base).items() if f"layer.{layers}." not in name}
    new = weights(folder)
    assert new.keys() == old.keys(), new.keys() ^ old.keys()
    if "cls.predictions.decoder.bias" in old:
        # An untied decoder uses its own bias.
        old["cls.predictions.bias"] = old["cls.predictions.decoder.bias"]
    for name, tensor in old.items():
        if name.endswith(VOCABULARY_ROWS):
            means = torch.stack([tensor[ids].mean(0) for ids in pieces])
            torch.testing.assert_close(new[name], means)
            assert torch.equal(new[name][in_base], means[in_base]), name
        else:
            assert torch.equal(new[name], tensor), name


def is_new(folder: str) -> None:
    """Each tensor has the mean, the spread and the zeros of one that transformers initialises."""
    ours = load(folder)
    torch.manual_seed(0)
    theirs = AutoModelForMaskedLM.from_config(ours.config).state_dict()
    for name, tensor in ours.state_dict().items():
        tolerance = 0.1 / tensor.numel() ** 0.5
        assert torch.equal((tensor == 0).all(-1), (theirs[name] == 0).all(-1)), name
        assert abs(tensor.mean() - theirs[name].mean()) < tolerance, name
        assert abs(tensor.std() - theirs[name].std()) < tolerance, name


def starting_losses(folder: str, texts: list[str], in_base: list[bool]) -> dict[str, float]:
    """The MLM loss on the first 128 tokens of each text, with the same 15% of them masked."""
    tokenizer, model = AutoTokenizer.from_pretrained(folder), load(folder)
    batch = tokenizer(texts, truncation=True, max_length=128, padding=True, return_tensors="pt")
    torch.manual_seed(0)
    is_text = ~torch.isin(batch.input_ids, torch.tensor(tokenizer.all_special_ids))
    masked = is_text & (torch.rand(is_text.shape) < 0.15)
    inputs = batch.input_ids.masked_fill(masked, tokenizer.mask_token_id)

    def loss() -> float:
        states = model.base_model(inputs, batch.attention_mask).last_hidden_state
        return F.cross_entropy(model.lm_head(states[masked]), batch.input_ids[masked]).item()

    def forget(rows: torch.Tensor) -> None:
        table = model.get_input_embeddings().weight
        table[rows] = torch.randn_like(table[rows]) * model.config.initializer_range
        model.lm_head.bias[rows] = 0

    losses = {"masked": int(masked.sum()), "inherited": loss()}
    forget(~torch.tensor(in_base))
    losses["new_rows_random"] = loss()
    forget(torch.tensor(in_base))
    return losses | {"all_rows_random": loss()}


with torch.no_grad():
    jobs = json.loads(Path(sys.argv[1]).read_text())
    print(json.dumps([globals()[name](**arguments) for name, arguments in jobs]))
