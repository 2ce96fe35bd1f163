//! Typed rows, and the macros that declare them.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};

use crate::Cell;

pub struct Column {
    pub name: &'static str,
    pub doc: &'static str,
    pub data_type: DataType,
    pub nullable: bool,
}

/// Some or all of a table's columns, as a struct.
pub trait Row: Sized + Send + Sync + 'static {
    fn columns() -> Vec<Column>;

    fn to_batch(rows: &[Self]) -> Result<RecordBatch>;

    fn from_batch(batch: &RecordBatch) -> Result<Vec<Self>>;

    fn schema() -> SchemaRef {
        schema_of(Self::columns())
    }

    #[doc(hidden)]
    fn cells<T: Cell>(batch: &RecordBatch, name: &str) -> Result<std::vec::IntoIter<Option<T>>> {
        let array = batch.column_by_name(name).with_context(|| format!("no column {name}"))?;
        let cells = T::from_array(array).with_context(|| format!("{name} has the wrong type"))?;
        Ok(cells.into_iter())
    }
}

#[derive(Clone, Copy)]
pub struct TableInfo {
    pub name: &'static str,
    /// Raised with every change to the columns or their meaning.
    pub version: u32,
    pub doc: &'static str,
    pub columns: fn() -> Vec<Column>,
}

impl TableInfo {
    pub fn schema(&self) -> SchemaRef {
        schema_of((self.columns)())
    }
}

fn schema_of(columns: Vec<Column>) -> SchemaRef {
    let field = |column: Column| Field::new(column.name, column.data_type, column.nullable);
    Arc::new(Schema::new(columns.into_iter().map(field).collect::<Vec<_>>()))
}

/// A whole row of a table.
pub trait TableRow: Row {
    const TABLE: TableInfo;
}

/// Declares a struct whose fields are columns. One that has only some of a table's columns reads
/// only those.
#[macro_export]
macro_rules! row {
    ($(#[doc = $doc:literal])* $visibility:vis struct $name:ident {
        $($(#[doc = $column_doc:literal])* $column:ident: $cell:ty,)+
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq)]
        $visibility struct $name {
            $($(#[doc = $column_doc])* pub $column: $cell,)+
        }

        impl $crate::Row for $name {
            fn columns() -> Vec<$crate::Column> {
                vec![$($crate::Column {
                    name: stringify!($column),
                    doc: concat!($($column_doc),*),
                    data_type: <$cell as $crate::Cell>::data_type(),
                    nullable: <$cell as $crate::Cell>::NULLABLE,
                }),+]
            }

            fn to_batch(rows: &[Self]) -> $crate::anyhow::Result<$crate::arrow::array::RecordBatch> {
                let arrays = vec![$(
                    <$cell as $crate::Cell>::to_array(rows.iter().map(|row| Some(&row.$column)))
                ),+];
                Ok($crate::arrow::array::RecordBatch::try_new(Self::schema(), arrays)?)
            }

            fn from_batch(
                batch: &$crate::arrow::array::RecordBatch,
            ) -> $crate::anyhow::Result<Vec<Self>> {
                $(let mut $column = Self::cells::<$cell>(batch, stringify!($column))?;)+
                let mut rows = Vec::with_capacity(batch.num_rows());
                while rows.len() < batch.num_rows() {
                    rows.push(Self {
                        $($column: $column.next().flatten().ok_or_else(|| {
                            $crate::anyhow::anyhow!("{} has an invalid value", stringify!($column))
                        })?,)+
                    });
                }
                Ok(rows)
            }
        }
    };
}

/// Declares the tables, and lists them in `TABLES`.
macro_rules! tables {
    ($($(#[doc = $doc:literal])+ $table:ident, version $version:literal, $name:ident $columns:tt)+) => {
        $(
            $crate::row! { $(#[doc = $doc])+ pub struct $name $columns }

            impl $crate::TableRow for $name {
                const TABLE: $crate::TableInfo = $crate::TableInfo {
                    name: stringify!($table),
                    version: $version,
                    doc: concat!($($doc),+),
                    columns: <Self as $crate::Row>::columns,
                };
            }
        )+

        pub const TABLES: &[$crate::TableInfo] = &[$(<$name as $crate::TableRow>::TABLE),+];
    };
}
pub(crate) use tables;

/// Declares an enum that is stored as text.
macro_rules! text_enum {
    ($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $variant_doc:literal])* $variant:ident = $text:literal,)+
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[doc = $variant_doc])* $variant,)+
        }

        impl $name {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        $crate::cell::text_cell!($name, |text| match text {
            $($text => Some(Self::$variant),)+
            _ => None,
        });
    };
}
pub(crate) use text_enum;
