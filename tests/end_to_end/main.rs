//! The programs in bin/ and the Makefile, used as a data engineer would.

mod docs;
mod errors;
mod graph;
mod inputs;
mod project;
mod sql;
mod tables;
mod training;
