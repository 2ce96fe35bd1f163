//! Starting models with a vocabulary of their own. One binary, so that the tests share their bases.

mod fixtures;
mod models;
mod vocabulary;
