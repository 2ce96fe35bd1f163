//! How Rust values become Arrow columns, and back.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryArray, BooleanArray, ListArray, PrimitiveArray, StringArray,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Date32Type, Field, Float32Type, Float64Type, Int32Type, Int64Type,
};
use compact_str::CompactString;

use crate::{CharOffset, TokenIndex};

/// A value that a column can hold.
pub trait Cell: Sized + 'static {
    const NULLABLE: bool = false;

    fn data_type() -> DataType;

    fn to_array<'a>(cells: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef;

    /// `None` if the array has another type.
    fn from_array(array: &dyn Array) -> Option<Vec<Option<Self>>>;
}

/// Days since 1 January 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Date(pub i32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

macro_rules! primitive_cell {
    ($cell:ty, $arrow:ty, $store:expr, $load:expr) => {
        impl Cell for $cell {
            fn data_type() -> DataType {
                <$arrow>::DATA_TYPE
            }

            fn to_array<'a>(cells: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
                let values = cells.map(|cell| cell.copied().map($store));
                Arc::new(values.collect::<PrimitiveArray<$arrow>>())
            }

            fn from_array(array: &dyn Array) -> Option<Vec<Option<Self>>> {
                Some(array.as_primitive_opt::<$arrow>()?.iter().map(|v| v.map($load)).collect())
            }
        }
    };
}

// Integers are stored signed, so that subtracting them in SQL or pandas cannot wrap around.
primitive_cell!(u32, Int32Type, |v| v as i32, |v| v as u32);
primitive_cell!(u64, Int64Type, |v| v as i64, |v| v as u64);
primitive_cell!(f32, Float32Type, |v| v, |v| v);
primitive_cell!(f64, Float64Type, |v| v, |v| v);
primitive_cell!(CharOffset, Int32Type, |v| v.0 as i32, |v| CharOffset(v as u32));
primitive_cell!(TokenIndex, Int32Type, |v| v.0 as i32, |v| TokenIndex(v as u32));
primitive_cell!(Date, Date32Type, |v| v.0, Date);

/// Stores a type as text. It needs `as_str`, and `$parse` to read it back.
macro_rules! text_cell {
    ($cell:ty, $parse:expr) => {
        impl Cell for $cell {
            fn data_type() -> arrow::datatypes::DataType {
                arrow::datatypes::DataType::Utf8
            }

            fn to_array<'a>(
                cells: impl Iterator<Item = Option<&'a Self>>,
            ) -> arrow::array::ArrayRef {
                $crate::cell::text_array(&mut cells.map(|cell| cell.map(Self::as_str)))
            }

            fn from_array(array: &dyn arrow::array::Array) -> Option<Vec<Option<Self>>> {
                let texts = arrow::array::AsArray::as_string_opt::<i32>(array)?;
                Some(texts.iter().map(|text| text.and_then($parse)).collect())
            }
        }
    };
}
pub(crate) use text_cell;

pub(crate) fn text_array(texts: &mut dyn Iterator<Item = Option<&str>>) -> ArrayRef {
    Arc::new(texts.collect::<StringArray>())
}

text_cell!(String, |text| Some(text.into()));
text_cell!(CompactString, |text| Some(text.into()));

impl Cell for bool {
    fn data_type() -> DataType {
        DataType::Boolean
    }

    fn to_array<'a>(cells: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(cells.map(|cell| cell.copied()).collect::<BooleanArray>())
    }

    fn from_array(array: &dyn Array) -> Option<Vec<Option<Self>>> {
        Some(array.as_boolean_opt()?.iter().collect())
    }
}

impl Cell for Bytes {
    fn data_type() -> DataType {
        DataType::Binary
    }

    fn to_array<'a>(cells: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(cells.map(|cell| cell.map(|bytes| &bytes.0)).collect::<BinaryArray>())
    }

    fn from_array(array: &dyn Array) -> Option<Vec<Option<Self>>> {
        let values = array.as_binary_opt::<i32>()?;
        Some(values.iter().map(|value| value.map(|bytes| Bytes(bytes.to_vec()))).collect())
    }
}

impl<T: Cell> Cell for Option<T> {
    const NULLABLE: bool = true;

    fn data_type() -> DataType {
        T::data_type()
    }

    fn to_array<'a>(cells: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        T::to_array(cells.map(|cell| cell?.as_ref()))
    }

    fn from_array(array: &dyn Array) -> Option<Vec<Option<Self>>> {
        Some(T::from_array(array)?.into_iter().map(Some).collect())
    }
}

fn item_field<T: Cell>() -> Arc<Field> {
    Arc::new(Field::new_list_field(T::data_type(), T::NULLABLE))
}

/// Lists are never null: an absent list is an empty one.
impl<T: Cell> Cell for Vec<T> {
    fn data_type() -> DataType {
        DataType::List(item_field::<T>())
    }

    fn to_array<'a>(cells: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        let lists: Vec<&[T]> = cells.map(|cell| cell.map_or(&[][..], Vec::as_slice)).collect();
        let offsets = OffsetBuffer::from_lengths(lists.iter().map(|list| list.len()));
        let items = T::to_array(lists.iter().copied().flatten().map(Some));
        Arc::new(ListArray::new(item_field::<T>(), offsets, items, None))
    }

    fn from_array(array: &dyn Array) -> Option<Vec<Option<Self>>> {
        let lists = array.as_list_opt::<i32>()?;
        let first = lists.offsets()[0] as usize;
        let mut items = T::from_array(lists.values())?.into_iter().skip(first);
        let list = |length| {
            let mut list = Vec::with_capacity(length);
            list.extend(items.by_ref().take(length).flatten());
            (list.len() == length).then_some(list)
        };
        Some(lists.offsets().lengths().map(list).collect())
    }
}
