//! Fine-tuning and task models, against transformers and PyTorch.

mod classes;
mod entities;
mod fixtures;
mod parity;
mod training;
