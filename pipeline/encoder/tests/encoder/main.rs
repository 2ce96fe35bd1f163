//! The encoder against transformers and PyTorch. One binary, so that the tests share their models.

mod embedding;
mod fixtures;
mod libtorch;
mod model_files;
mod parity;
mod reference;
mod tokenizer;
mod training;
