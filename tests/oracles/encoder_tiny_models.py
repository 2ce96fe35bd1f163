"""Writes tiny models with random weights into a folder: one of each family, and variants of their
files as they occur in the wild."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import (
    BertWordPieceTokenizer,
    ByteLevelBPETokenizer,
    SentencePieceUnigramTokenizer,
    processors,
)
from transformers import AutoConfig, AutoModelForMaskedLM

TEXT = ["The patient has a fever and a dry cough", "pain in the left arm since monday"] * 5
ROBERTA_TOKENS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
# More than two of the head's vocabulary tiles, and more than one piece of the optimiser's buffers.
SIZES = {
    "vocab_size": 9001,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 72,
}


def save_tokenizer(family: str, folder: Path) -> None:
    """The special tokens get the ids 0 to 4."""
    options: dict[str, Any] = {"vocab_size": 300, "show_progress": False}
    if family == "bert":
        tokenizer = BertWordPieceTokenizer(lowercase=False)
        tokenizer.train_from_iterator(TEXT, **options)
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    else:
        is_bpe = family == "roberta"
        tokenizer = ByteLevelBPETokenizer() if is_bpe else SentencePieceUnigramTokenizer()
        options |= {} if is_bpe else {"unk_token": "<unk>"}
        tokenizer.train_from_iterator(TEXT, special_tokens=ROBERTA_TOKENS, **options)
        tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"name_or_path": str(folder), "special_tokens_map_file": str(folder / "map.json")}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def save_model(family: str, folder: Path, **settings: Any) -> dict[str, torch.Tensor]:
    positions = 64 if family == "bert" else 66
    config = AutoConfig.for_model(family, max_position_embeddings=positions, **SIZES, **settings)
    model = AutoModelForMaskedLM.from_config(config)
    with torch.no_grad():
        # A new model's biases are 0 and its attention is flat, which would hide mistakes.
        for parameter in model.parameters():
            parameter += 0.15 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    save_tokenizer(family, folder)
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"_name_or_path": str(folder)}))
    return model.state_dict()


class MakesFolder:
    """Runs code when Python's own pickle module reads it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, (str(self.path),)


def save_variants_of_bert(root: Path, weights: dict[str, torch.Tensor]) -> None:
    def folder(name: str) -> Path:
        shutil.copytree(root / "bert", root / name, ignore=shutil.ignore_patterns("model.*"))
        return root / name

    def save(name: str, tensors: dict[str, torch.Tensor]) -> None:
        save_file({k: v.clone() for k, v in tensors.items()}, folder(name) / "model.safetensors")

    def without(part: str) -> dict[str, torch.Tensor]:
        return {name: tensor for name, tensor in weights.items() if part not in name}

    # Checkpoints converted from TensorFlow hold transposed views; others share one storage.
    views = weights.copy()
    name = "bert.encoder.layer.0.intermediate.dense.weight"
    views[name] = views[name].T.contiguous().T
    name = "bert.encoder.layer.0.output.dense.bias"
    views[name] = torch.nn.Parameter(torch.cat([torch.ones(7), views[name]])[7:])
    views["bert.embeddings.position_ids"] = torch.arange(64).expand(1, -1)
    views._metadata = weights._metadata  # type: ignore[attr-defined]
    torch.save(views, folder("zip") / "pytorch_model.bin")
    torch.save(views, folder("protocol-4") / "pytorch_model.bin", pickle_protocol=4)
    torch.save(views, folder("older") / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    torch.save({k: v.half() for k, v in weights.items()}, folder("half") / "pytorch_model.bin")
    torch.save({"a": MakesFolder(root / "code-ran")}, folder("code") / "pytorch_model.bin")

    def in_tensorflow(name: str) -> str:
        name = name.removeprefix("bert.").replace("LayerNorm.weight", "LayerNorm.gamma")
        return name.replace("LayerNorm.bias", "LayerNorm.beta")

    save("gamma-beta", {in_tensorflow(name): tensor for name, tensor in weights.items()})
    save("incomplete", without("layer.1.output.dense.bias"))
    pooler = {"pooler.dense.weight": torch.randn(32, 32), "pooler.dense.bias": torch.randn(32)}
    save("headless", {k.removeprefix("bert."): v for k, v in without("cls.").items()} | pooler)


def main(root: Path) -> None:
    torch.manual_seed(0)
    save_variants_of_bert(root, save_model("bert", root / "bert"))
    save_model("roberta", root / "roberta")
    save_model("xlm-roberta", root / "xlm-roberta")
    save_model("bert", root / "untied", tie_word_embeddings=False, hidden_act="gelu_new")


main(Path(sys.argv[1]))
