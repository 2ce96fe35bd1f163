//! How columns are encoded in Parquet. DuckDB, Polars and pandas read all that is used here.

use std::collections::HashSet;
use std::fs::File;

use anyhow::Result;
use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::{DataType, Field};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::schema::types::ColumnPath;

/// Enough for the distinct spans of a part.
const DICTIONARY_BYTES: usize = 3 << 20;
/// How many texts of a column are looked at, to see if it is worth a dictionary.
const SAMPLE: usize = 1000;

pub(super) fn write(file: &mut File, batch: &RecordBatch, footer: Vec<KeyValue>) -> Result<()> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
        .set_statistics_enabled(EnabledStatistics::None)
        // A part is read as one batch, with one dictionary for each column.
        .set_max_row_group_row_count(None)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES)
        .set_key_value_metadata(Some(footer));
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    let properties = columns.fold(properties, |all, (field, array)| encoded(all, field, array));
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties.build()))?;
    writer.write(batch)?;
    writer.close()?;
    Ok(())
}

/// By default a column has a dictionary, for as long as that stays small.
fn encoded(
    properties: WriterPropertiesBuilder,
    field: &Field,
    mut values: &dyn Array,
) -> WriterPropertiesBuilder {
    let mut path = ColumnPath::from(field.name().as_str());
    if let Some(lists) = values.as_list_opt::<i32>() {
        path.append(vec!["list".into(), Field::LIST_FIELD_DEFAULT_NAME.into()]);
        values = lists.values();
    }
    let encoding = match values.data_type() {
        DataType::Int32 | DataType::Int64 => Encoding::DELTA_BINARY_PACKED,
        DataType::Binary | DataType::Float32 => Encoding::PLAIN,
        DataType::Utf8 if seldom_repeat(values) => Encoding::PLAIN,
        _ => return properties,
    };
    properties
        .set_column_dictionary_enabled(path.clone(), false)
        .set_column_encoding(path, encoding)
}

fn seldom_repeat(texts: &dyn Array) -> bool {
    let distinct: HashSet<_> = texts.as_string::<i32>().iter().take(SAMPLE).collect();
    distinct.len() > texts.len().min(SAMPLE) * 9 / 10
}
