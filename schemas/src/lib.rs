//! The contract between stages: each table's name, version, columns and typed rows.

mod cell;
mod markdown;
mod offsets;
mod row;
mod tables;

pub use cell::{Bytes, Cell, Date};
pub use markdown::markdown;
pub use offsets::{CharMap, CharOffset, TokenIndex};
pub use row::{Column, Row, TableInfo, TableRow};
pub use tables::*;

#[doc(hidden)]
pub use {anyhow, arrow};
