"""Prints the local folder of a Hugging Face model, and downloads it where needed."""

import sys

from huggingface_hub import snapshot_download

FILES = ["*.json", "vocab.txt", "merges.txt", "sentencepiece.bpe.model", "model.safetensors"]

print(snapshot_download(sys.argv[1], allow_patterns=FILES, ignore_patterns=["onnx/*", "coreml/*"]))
