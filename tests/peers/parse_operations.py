"""Counts the operations of a spaCy model's matrix products for one token.

The embedding is left out, since `parse` computes it once for each word type.

Usage: parse_operations.py MODEL_FOLDER
"""

from frame import figures, run
from parse_spacy import load
from thinc.api import Model

# A word is shifted, and later reduced.
TRANSITIONS = 2


def weights(layer: Model) -> int:
    return sum(node.get_param("W").size for node in layer.walk() if node.has_param("W"))


def main(model: str) -> None:
    pipes = {name: pipe.model for name, pipe in load(model).pipeline if hasattr(pipe, "model")}
    embedding, _encoder = pipes["tok2vec"].layers
    once = sum(map(weights, pipes.values())) - weights(embedding)
    figures["operations"] = 2 * (
        once + (TRANSITIONS - 1) * weights(pipes["parser"].get_ref("upper"))
    )


if __name__ == "__main__":
    run(main)
