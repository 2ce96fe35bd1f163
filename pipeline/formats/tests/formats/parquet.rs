//! Corpora in Parquet, with the column types that pandas, Polars and Spark write.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::Int32Type;
use ontobert_formats::corpus::Options;
use parquet::arrow::ArrowWriter;

use crate::support::*;

pub fn parquet(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn typed_columns_and_nulls_are_read() {
    let midnight_in_amsterdam = (19754 * 24 - 1) * 3_600_000;
    let instants = TimestampMillisecondArray::from(vec![None, Some(midnight_in_amsterdam), None]);
    let dates: [ArrayRef; 2] = [
        Arc::new(Date32Array::from(vec![None, Some(19754), None])),
        Arc::new(instants.with_timezone("Europe/Amsterdam")),
    ];
    let text = DictionaryArray::<Int32Type>::from_iter([None, Some("hoest"), Some("koorts")]);
    for dates in dates {
        let file = parquet(vec![
            ("date", dates),
            ("unused", Arc::new(BinaryArray::from_vec(vec![b"\xff"; 3]))),
            ("Text", Arc::new(text.clone())),
            ("patient", Arc::new(Float64Array::from(vec![1.0, 12.0, f64::NAN]))),
            ("id", Arc::new(Int64Array::from(vec![4, 5, 6]))),
        ]);
        let options = Options { group: Some("patient"), date: Some("date"), ..defaults() };
        let (documents, counts) = documents("a.parquet", file, &options).unwrap();
        assert_eq!(texts(&documents), ["hoest", "koorts"]);
        let facts =
            documents.iter().map(|d| (d.place, d.id.as_deref(), d.group.as_deref(), d.date));
        let expected =
            [(Some(2), Some("5"), Some("12"), Some(19754)), (Some(3), Some("6"), None, None)];
        assert_eq!(facts.collect::<Vec<_>>(), expected);
        for label in ["rows without text", "documents without a group", "documents without a date"]
        {
            assert_eq!(counts[label], 1);
        }
    }
}

#[test]
fn rows_are_numbered_across_batches() {
    let text = StringViewArray::from_iter_values((1..=1000).map(|row| row.to_string()));
    let file = parquet(vec![("text", Arc::new(text))]);
    let (documents, _) = documents("a.parquet", file, &defaults()).unwrap();
    assert_eq!(documents.len(), 1000);
    assert!(documents.iter().all(|document| document.place == document.text.parse().ok()));
}

#[test]
fn what_cannot_be_text_is_refused() {
    let latin: ArrayRef = Arc::new(BinaryArray::from_vec(vec![b"Jansen \xeb"]));
    let list = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])]);
    for (file, cause) in [
        (parquet(vec![("body", latin.clone())]), "Set corpus.text to one of: body."),
        (parquet(vec![("text", latin)]), "UTF-8"),
        (parquet(vec![("text", Arc::new(list))]), "holds lists"),
        (b"id,text\n1,Jansen\n".to_vec(), "Export it again"),
    ] {
        assert_fails(documents("a.parquet", file, &defaults()), &["a.parquet", cause]);
    }
}
