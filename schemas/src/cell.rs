//! How Rust values become Arrow columns, and back.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryBuilder, BooleanArray, ListArray, NullBufferBuilder,
    PrimitiveArray, StringBuilder,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Date32Type, Field, Float32Type, Float64Type, Int32Type, Int64Type,
};
use compact_str::CompactString;

use crate::{CharOffset, TokenIndex};

/// A value that a column can hold. It may borrow from an array that lives for `'a`.
pub trait Cell<'a>: Sized {
    const NULLABLE: bool = false;

    /// As it is stored.
    fn data_type() -> DataType;

    /// As `reader` wants it.
    fn read_type() -> DataType {
        Self::data_type()
    }

    fn to_array<'r>(cells: impl Iterator<Item = Option<&'r Self>>) -> ArrayRef
    where
        Self: 'r;

    /// Gives the cell at an index, unless that is null or invalid. `None` if the array has another
    /// type.
    fn reader(array: &'a dyn Array) -> Option<impl Fn(usize) -> Option<Self>>;
}

/// Days since 1 January 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Date(pub i32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

/// Text that repeats, with its place in the column's dictionary. Within a part, one code always
/// has the same text, so work on that text need be done only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coded<'a> {
    pub code: usize,
    pub text: &'a str,
}

macro_rules! primitive_cell {
    ($cell:ty, $arrow:ty, $store:expr, $load:expr) => {
        impl<'a> Cell<'a> for $cell {
            fn data_type() -> DataType {
                <$arrow>::DATA_TYPE
            }

            fn to_array<'r>(cells: impl Iterator<Item = Option<&'r Self>>) -> ArrayRef {
                primitive_array::<$arrow>(cells.map(|cell| cell.copied().map($store)))
            }

            fn reader(array: &'a dyn Array) -> Option<impl Fn(usize) -> Option<Self>> {
                let array = array.as_primitive_opt::<$arrow>()?;
                Some(|index| array.is_valid(index).then(|| array.value(index)).map($load))
            }
        }
    };
}

fn primitive_array<T: ArrowPrimitiveType>(
    cells: impl Iterator<Item = Option<T::Native>>,
) -> ArrayRef {
    let mut nulls = NullBufferBuilder::new(0);
    let values = cells.inspect(|cell| nulls.append(cell.is_some())).map(Option::unwrap_or_default);
    let values = Vec::from_iter(values);
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls.finish()))
}

// Integers are stored signed, so that subtracting them in SQL or pandas cannot wrap around.
primitive_cell!(u32, Int32Type, |v| v as i32, |v| v as u32);
primitive_cell!(u64, Int64Type, |v| v as i64, |v| v as u64);
primitive_cell!(f32, Float32Type, |v| v, |v| v);
primitive_cell!(f64, Float64Type, |v| v, |v| v);
primitive_cell!(CharOffset, Int32Type, |v| v.0 as i32, |v| CharOffset(v as u32));
primitive_cell!(TokenIndex, Int32Type, |v| v.0 as i32, |v| TokenIndex(v as u32));
primitive_cell!(Date, Date32Type, |v| v.0, Date);

macro_rules! text_cell {
    ($($cell:ty),+) => {$(
        impl<'a> Cell<'a> for $cell {
            fn data_type() -> DataType {
                DataType::Utf8
            }

            fn to_array<'r>(cells: impl Iterator<Item = Option<&'r Self>>) -> ArrayRef
            where
                Self: 'r,
            {
                text_array(cells.map(|cell| cell.map(|text| &**text)))
            }

            fn reader(array: &'a dyn Array) -> Option<impl Fn(usize) -> Option<Self>> {
                let array = array.as_string_opt::<i32>()?;
                Some(|index| array.is_valid(index).then(|| Self::from(array.value(index))))
            }
        }
    )+};
}

text_cell!(&'a str, String, CompactString);

pub fn text_array<'r>(texts: impl Iterator<Item = Option<&'r str>>) -> ArrayRef {
    // A guess at the bytes that suits ids and spans, and spares most of the growing.
    let count = texts.size_hint().0;
    let mut array = StringBuilder::with_capacity(count, 16 * count);
    array.extend(texts);
    Arc::new(array.finish())
}

impl<'a> Cell<'a> for Coded<'a> {
    fn data_type() -> DataType {
        DataType::Utf8
    }

    fn read_type() -> DataType {
        DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8))
    }

    fn to_array<'r>(cells: impl Iterator<Item = Option<&'r Self>>) -> ArrayRef
    where
        Self: 'r,
    {
        text_array(cells.map(|cell| Some(cell?.text)))
    }

    fn reader(array: &'a dyn Array) -> Option<impl Fn(usize) -> Option<Self>> {
        let array = array.as_dictionary_opt::<Int32Type>()?;
        let texts = array.values().as_string_opt::<i32>()?;
        Some(|index| array.key(index).map(|code| Self { code, text: texts.value(code) }))
    }
}

/// Reads an array of [`Coded`]'s type, and parses each distinct text once.
pub fn parsing_reader<T: Copy>(
    array: &dyn Array,
    parse: fn(&str) -> Option<T>,
) -> Option<impl Fn(usize) -> Option<T>> {
    let array = array.as_dictionary_opt::<Int32Type>()?;
    let texts = array.values().as_string_opt::<i32>()?;
    let parsed: Vec<_> = texts.iter().map(|text| text.and_then(parse)).collect();
    Some(move |index| *parsed.get(array.key(index)?)?)
}

impl<'a> Cell<'a> for bool {
    fn data_type() -> DataType {
        DataType::Boolean
    }

    fn to_array<'r>(cells: impl Iterator<Item = Option<&'r Self>>) -> ArrayRef {
        Arc::new(cells.map(|cell| cell.copied()).collect::<BooleanArray>())
    }

    fn reader(array: &'a dyn Array) -> Option<impl Fn(usize) -> Option<Self>> {
        let array = array.as_boolean_opt()?;
        Some(|index| array.is_valid(index).then(|| array.value(index)))
    }
}

impl<'a> Cell<'a> for Bytes {
    fn data_type() -> DataType {
        DataType::Binary
    }

    fn to_array<'r>(cells: impl Iterator<Item = Option<&'r Self>>) -> ArrayRef {
        let values: Vec<_> = cells.map(|cell| Some(cell?.0.as_slice())).collect();
        let bytes = values.iter().flatten().map(|value| value.len()).sum();
        let mut array = BinaryBuilder::with_capacity(values.len(), bytes);
        array.extend(values);
        Arc::new(array.finish())
    }

    fn reader(array: &'a dyn Array) -> Option<impl Fn(usize) -> Option<Self>> {
        let array = array.as_binary_opt::<i32>()?;
        Some(|index| array.is_valid(index).then(|| Bytes(array.value(index).to_vec())))
    }
}

impl<'a, T: Cell<'a>> Cell<'a> for Option<T> {
    const NULLABLE: bool = true;

    fn data_type() -> DataType {
        T::data_type()
    }

    fn read_type() -> DataType {
        T::read_type()
    }

    fn to_array<'r>(cells: impl Iterator<Item = Option<&'r Self>>) -> ArrayRef
    where
        Self: 'r,
    {
        T::to_array(cells.map(|cell| cell?.as_ref()))
    }

    fn reader(array: &'a dyn Array) -> Option<impl Fn(usize) -> Option<Self>> {
        T::reader(array).map(|read| move |index| Some(read(index)))
    }
}

/// Lists are never null: an absent list is an empty one.
impl<'a, T: Cell<'a>> Cell<'a> for Vec<T> {
    fn data_type() -> DataType {
        DataType::new_list(T::data_type(), T::NULLABLE)
    }

    fn read_type() -> DataType {
        DataType::new_list(T::read_type(), T::NULLABLE)
    }

    fn to_array<'r>(cells: impl Iterator<Item = Option<&'r Self>>) -> ArrayRef
    where
        Self: 'r,
    {
        let lists: Vec<&[T]> = cells.map(|cell| cell.map_or(&[][..], Vec::as_slice)).collect();
        let offsets = OffsetBuffer::from_lengths(lists.iter().map(|list| list.len()));
        let items = T::to_array(lists.iter().copied().flatten().map(Some));
        let field = Arc::new(Field::new_list_field(T::data_type(), T::NULLABLE));
        Arc::new(ListArray::new(field, offsets, items, None))
    }

    fn reader(array: &'a dyn Array) -> Option<impl Fn(usize) -> Option<Self>> {
        let lists = array.as_list_opt::<i32>()?;
        let (offsets, item) = (lists.value_offsets(), T::reader(lists.values())?);
        Some(move |index: usize| {
            let items = offsets[index] as usize..offsets[index + 1] as usize;
            let mut list = Vec::with_capacity(items.len());
            for index in items {
                list.push(item(index)?);
            }
            Some(list)
        })
    }
}
