//! Typed rows, and the macros that declare them.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};

use crate::Cell;

pub struct Column {
    pub name: &'static str,
    pub doc: &'static str,
    pub data_type: DataType,
    /// The type in which [`Row::from_batch`] takes it.
    pub read_type: DataType,
    pub nullable: bool,
}

/// Some or all of a table's columns, as a struct. It may borrow from a batch that lives for `'a`.
pub trait Row<'a>: Sized {
    fn columns() -> Vec<Column>;

    fn to_arrays(rows: &[Self]) -> Vec<ArrayRef>;

    fn from_batch(batch: &'a RecordBatch) -> Result<impl ExactSizeIterator<Item = Result<Self>>>;
}

/// A row that borrows nothing.
pub trait OwnedRow: for<'a> Row<'a> + Send + Sync + 'static {}

impl<R: for<'a> Row<'a> + Send + Sync + 'static> OwnedRow for R {}

/// A whole row of a table.
pub trait TableRow: OwnedRow {
    const TABLE: TableInfo;
}

pub fn column_reader<'a, T: Cell<'a>>(
    batch: &'a RecordBatch,
    name: &'static str,
) -> Result<impl Fn(usize) -> Result<T>> {
    let array = batch.column_by_name(name).with_context(|| format!("no column {name}"))?;
    let read = T::reader(array).with_context(|| format!("{name} has the wrong type"))?;
    Ok(move |index| read(index).ok_or_else(|| invalid_value(name)))
}

#[cold]
fn invalid_value(column: &str) -> anyhow::Error {
    anyhow!("{column} has an invalid value")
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

/// Rows of the table of `T`, as columns.
pub struct Batch<T>(RecordBatch, PhantomData<T>);

impl<T: TableRow> Batch<T> {
    /// `R` is `T`, or a row with the same columns that borrows its text.
    pub fn of<'a, R: Row<'a>>(rows: &[R]) -> Result<Self> {
        let (schema, name) = (schema_of(R::columns()), T::TABLE.name);
        ensure!(schema == T::TABLE.schema(), "these rows do not have the columns of {name}");
        Ok(Self(RecordBatch::try_new(schema, R::to_arrays(rows))?, PhantomData))
    }

    pub fn columns(&self) -> &RecordBatch {
        &self.0
    }
}

/// Declares a struct whose fields are columns. One that has only some of a table's columns reads
/// only those. One with the lifetime `'a` can hold `&'a str`, which saves an allocation per text.
#[macro_export]
macro_rules! row {
    ($(#[doc = $doc:literal])* $visibility:vis struct $name:ident $(<$a:lifetime>)? {
        $($(#[doc = $column_doc:literal])* $column:ident: $cell:ty,)+
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq)]
        $visibility struct $name $(<$a>)? {
            $($(#[doc = $column_doc])* pub $column: $cell,)+
        }

        impl<'a> $crate::Row<'a> for $name $(<$a>)? {
            fn columns() -> Vec<$crate::Column> {
                vec![$($crate::Column {
                    name: stringify!($column),
                    doc: concat!($($column_doc),*),
                    data_type: <$cell as $crate::Cell>::data_type(),
                    read_type: <$cell as $crate::Cell>::read_type(),
                    nullable: <$cell as $crate::Cell>::NULLABLE,
                }),+]
            }

            fn to_arrays(rows: &[Self]) -> Vec<$crate::arrow::array::ArrayRef> {
                vec![$(
                    <$cell as $crate::Cell>::to_array(rows.iter().map(|row| Some(&row.$column)))
                ),+]
            }

            fn from_batch(
                batch: &'a $crate::arrow::array::RecordBatch,
            ) -> $crate::anyhow::Result<impl ExactSizeIterator<Item = $crate::anyhow::Result<Self>>>
            {
                $(let $column = $crate::column_reader::<$cell>(batch, stringify!($column))?;)+
                Ok((0..batch.num_rows()).map(move |row| Ok(Self { $($column: $column(row)?,)+ })))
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

/// Declares an enum that is stored as text. Other texts are invalid, unless `else` names a variant
/// for them.
#[macro_export]
macro_rules! text_enum {
    ($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $variant_doc:literal])* $variant:ident = $text:literal,)+
    } $(else $other:ident)?) => {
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

            pub fn from_text(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)+
                    _ => None $(.or(Some(Self::$other)))?,
                }
            }
        }

        impl<'a> $crate::Cell<'a> for $name {
            fn data_type() -> $crate::arrow::datatypes::DataType {
                <$crate::Coded as $crate::Cell>::data_type()
            }

            fn read_type() -> $crate::arrow::datatypes::DataType {
                <$crate::Coded as $crate::Cell>::read_type()
            }

            fn to_array<'r>(
                cells: impl Iterator<Item = Option<&'r Self>>,
            ) -> $crate::arrow::array::ArrayRef {
                $crate::text_array(cells.map(|cell| cell.map(Self::as_str)))
            }

            fn reader(
                array: &'a dyn $crate::arrow::array::Array,
            ) -> Option<impl Fn(usize) -> Option<Self>> {
                $crate::parsing_reader(array, Self::from_text)
            }
        }
    };
}
