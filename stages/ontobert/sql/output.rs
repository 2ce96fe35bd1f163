//! Prints a query's rows as they arrive.

use std::io::{Write, stdout};

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::json::WriterBuilder;
use arrow::json::writer::LineDelimited;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use arrow::util::pretty::pretty_format_batches_with_schema;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;

/// A longer result is drawn as several tables, so that it need not fit in memory.
const TABLE_ROWS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    /// One array of objects
    Json,
    /// An object per line
    Jsonl,
}

pub async fn print(rows: SendableRecordBatchStream, format: Format) -> Result<()> {
    match format {
        // A statement such as CREATE VIEW.
        _ if rows.schema().fields().is_empty() => Ok(()),
        Format::Table => print_table(rows).await,
        Format::Csv => print_csv(rows).await,
        Format::Json | Format::Jsonl => print_json(rows, format == Format::Json).await,
    }
}

async fn print_table(mut rows: SendableRecordBatchStream) -> Result<()> {
    let (schema, mut page) = (rows.schema(), Vec::new());
    let draw = |page: &[RecordBatch]| -> Result<()> {
        Ok(writeln!(stdout(), "{}", pretty_format_batches_with_schema(schema.clone(), page)?)?)
    };
    while let Some(batch) = rows.try_next().await? {
        if page.iter().map(RecordBatch::num_rows).sum::<usize>() >= TABLE_ROWS {
            draw(&std::mem::take(&mut page))?;
        }
        page.push(batch);
    }
    draw(&page)
}

/// Not Arrow's CSV writer, which refuses lists.
async fn print_csv(mut rows: SendableRecordBatchStream) -> Result<()> {
    let mut header = csv::Writer::from_writer(Vec::new());
    header.write_record(rows.schema().fields().iter().map(|field| field.name()))?;
    stdout().write_all(&header.into_inner()?)?;
    while let Some(batch) = rows.try_next().await? {
        let (mut lines, options) = (csv::Writer::from_writer(Vec::new()), FormatOptions::default());
        let columns =
            batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        for row in 0..batch.num_rows() {
            lines.write_record(columns.iter().map(|column| column.value(row).to_string()))?;
        }
        stdout().write_all(&lines.into_inner()?)?;
    }
    Ok(())
}

async fn print_json(mut rows: SendableRecordBatchStream, as_array: bool) -> Result<()> {
    let mut any = false;
    while let Some(batch) = rows.try_next().await? {
        let builder = WriterBuilder::new().with_explicit_nulls(true);
        let mut writer = builder.build::<_, LineDelimited>(Vec::new());
        writer.write(&batch)?;
        let mut text = String::from_utf8(writer.into_inner())?;
        if as_array && !text.is_empty() {
            let opening = if std::mem::replace(&mut any, true) { "," } else { "[" };
            text = format!("{opening}\n{}", text.trim_end().replace('\n', ",\n"));
        }
        stdout().write_all(text.as_bytes())?;
    }
    if as_array {
        writeln!(stdout(), "{}]", if any { "\n" } else { "[" })?;
    }
    Ok(())
}
