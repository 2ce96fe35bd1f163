"""Has spaCy build a model with random weights, no word vectors, and other sizes than its own.

Random weights also drive the parser through states that a trained one avoids.

Usage: spacy_random_model.py LANGUAGE FOLDER
"""

import random
import sys

import numpy as np
import spacy
from spacy.language import Language
from spacy.training import Example

WIDTH = 40
TOK2VEC = {
    "@architectures": "spacy.Tok2Vec.v2",
    "embed": {
        "@architectures": "spacy.MultiHashEmbed.v2",
        "width": WIDTH,
        "attrs": ["SHAPE", "NORM", "SPACY", "SUFFIX", "ORTH", "PREFIX", "LOWER", "IS_SPACE"],
        "rows": [70, 300, 11, 90, 200, 50, 100, 7],
        "include_static_vectors": False,
    },
    "encode": {
        "@architectures": "spacy.MaxoutWindowEncoder.v2",
        "width": WIDTH,
        "depth": 3,
        "window_size": 1,
        "maxout_pieces": 2,
    },
}
LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": WIDTH}
TAGGER = {"@architectures": "spacy.Tagger.v2", "tok2vec": LISTENER}
PARSER = {
    "@architectures": "spacy.TransitionBasedParser.v2",
    "state_type": "parser",
    "extra_state_tokens": False,
    "hidden_width": 24,
    "maxout_pieces": 3,
    "use_upper": True,
    "tok2vec": LISTENER,
}


def random_example(nlp: Language, rng: random.Random) -> Example:
    """A sentence whose arcs may cross, so that the parser gets labels for lifted arcs."""
    length = 8
    order = rng.sample(range(length), length)
    heads = {word: rng.choice(order[:position] or [word]) for position, word in enumerate(order)}
    annotations = {
        "heads": [heads[word] for word in range(length)],
        "deps": [
            "ROOT" if heads[word] == word else rng.choice(["nsubj", "obj", "det"])
            for word in range(length)
        ],
        "tags": rng.choices(["a", "b", "c"], k=length),
        "pos": rng.choices(["NOUN", "VERB", "ADJ", "PRON"], k=length),
    }
    return Example.from_dict(nlp.make_doc(" ".join(["word"] * length)), annotations)


def main(language: str, folder: str) -> None:
    nlp = spacy.blank(language)
    nlp.add_pipe("tok2vec", config={"model": TOK2VEC})
    nlp.add_pipe("tagger", config={"model": TAGGER})
    nlp.add_pipe("morphologizer", config={"model": TAGGER})
    nlp.add_pipe("parser", name="arcs", config={"model": PARSER, "min_action_freq": 1})
    rng = random.Random(0)
    examples = [random_example(nlp, rng) for _ in range(30)]
    nlp.initialize(lambda: examples)

    generator = np.random.default_rng(0)
    for _, component in nlp.pipeline:
        for layer in component.model.walk():
            for name in layer.param_names:
                shape = layer.get_param(name).shape
                scale = {"E": 1.0, "G": 1.0, "W": shape[-1] ** -0.5}.get(name, 0.1)
                layer.set_param(name, generator.normal(0, scale, shape).astype("float32"))

    # Eager shifts and no breaks: the stack grows deep, and the parser returns to far earlier words.
    parser = nlp.get_pipe("arcs")
    bias = parser.model.get_ref("upper").get_param("b")
    for move in range(len(bias)):
        bias[move] += {"S": 10.0, "B": -100.0}.get(parser.moves.get_class_name(move)[0], 0.0)

    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"TAG": "a"}, {"POS": {"NOT_IN": ["NOUN"]}}]], {"POS": "ADV"}, index=-1)
    ruler.add([[{"LOWER": {"REGEX": r"^\w+en$"}}], [{"ORTH": "De"}]], {"POS": "X", "DEP": "dep"})
    ruler.add([[{"DEP": {"IN": ["dep", "obj"]}, "POS": "VERB"}]], {"POS": "AUX"})
    nlp.to_disk(folder)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
