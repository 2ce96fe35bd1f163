//! A tokenizer of the same kind, with another vocabulary.
