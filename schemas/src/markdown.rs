//! Renders docs/tables.md.

use arrow::datatypes::DataType;

use crate::TABLES;

const INTRODUCTION: &str = "\
# Tables

<!-- Generated from schemas/src/tables.rs by `make docs`. -->

A table is a folder of zstd Parquet parts, `OUT/links/*.parquet`, which DuckDB, Polars and pandas
read as it is. Each part's footer holds `ontobert.table`, `ontobert.version`, `ontobert.counts`, and
hashes of what it was made from (`ontobert.fingerprint`) and of its rows (`ontobert.content`).
A stage refuses a version that it does not know.

Offsets count Unicode code points from 0, and the end is exclusive. A type with `?` can be null.
";

/// The reference page for all tables.
pub fn markdown() -> String {
    let mut page = INTRODUCTION.to_owned();
    for table in TABLES {
        let (name, doc, version) = (table.name, table.doc.trim(), table.version);
        page += &format!("\n## `{name}`\n\n{doc} Version {version}.\n\n");
        page += "| Column | Type | Meaning |\n|---|---|---|\n";
        for column in (table.columns)() {
            let kind = type_name(&column.data_type) + if column.nullable { "?" } else { "" };
            page += &format!("| `{}` | {kind} | {} |\n", column.name, column.doc.trim());
        }
    }
    page
}

fn type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Utf8 => "text".into(),
        DataType::List(item) => format!("list of {}", type_name(item.data_type())),
        other => other.to_string().to_lowercase(),
    }
}
