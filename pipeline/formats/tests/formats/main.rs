//! Each reader on small files, saved as users save them, and on the open data sets.

mod classes;
mod conllu;
mod corpus;
mod entities;
mod gold;
mod obo;
mod open_data;
mod parquet;
mod rf2;
mod support;
mod tables;
mod term_table;
