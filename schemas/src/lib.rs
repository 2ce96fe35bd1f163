//! The contract between stages: each table's name, version, columns and typed rows.

mod cell;
mod markdown;
mod offsets;
mod row;
mod tables;

pub use cell::{Bytes, Cell, Coded, Date};
pub use markdown::markdown;
pub use offsets::{CharMap, CharOffset, TokenIndex};
pub use row::{Batch, Column, OwnedRow, Row, TableInfo, TableRow};
pub use tables::*;

// For the macros.
#[doc(hidden)]
pub use {anyhow, arrow, cell::parsing_reader, cell::text_array, row::column_reader};
