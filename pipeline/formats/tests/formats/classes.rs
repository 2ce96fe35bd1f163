//! Tables of documents with classes, and documents without any labels.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::*;
use arrow::datatypes::Int32Type;
use ontobert_formats::Counts;
use ontobert_formats::tasks::*;
use ontobert_test_support::open_data;

use crate::parquet::parquet;
use crate::support::*;

fn columns(several_labels: bool) -> Columns<'static> {
    let text = defaults().text;
    Columns { text, id: None, group: None, label: None, several_labels, section: "tasks.ade" }
}

fn read(
    name: &str,
    content: impl AsRef<[u8]>,
    columns: &Columns,
) -> Result<(Vec<TaskDocument>, Counts)> {
    let mut counts = Counts::new();
    Ok((read_classified(&Folder::new().write(name, content), columns, &mut counts)?, counts))
}

fn labels_of_cell(cell: &str, several: bool) -> Result<Vec<String>> {
    let table = format!("text,label\nJansen,\"{}\"\n", cell.replace('"', "\"\""));
    Ok(read("a.csv", table, &columns(several))?.0.remove(0).labels)
}

fn labels_of_json(json: &str, several: bool) -> Result<Vec<String>> {
    let line = format!("{{\"text\": \"Jansen\", \"labels\": {json}}}");
    Ok(read("a.jsonl", line, &columns(several))?.0.remove(0).labels)
}

#[test]
fn rows_become_documents_however_the_file_is_saved() {
    let table = "ID;Patient;Text;Label\n7;12.0;koorts;ja\n8;1;;ja\n;;hoest;nee\n";
    for (name, bytes) in saved_forms("a.csv", table) {
        let columns = Columns { group: Some("patient"), ..columns(false) };
        let (documents, counts) = read(&name, bytes, &columns).unwrap();
        let facts = documents.iter().map(|d| (&*d.id, d.group.as_deref(), &*d.text, &*d.labels[0]));
        let expected =
            [("7", Some("12"), "koorts", "ja"), (&format!("{name}:4"), None, "hoest", "nee")];
        assert_eq!(facts.collect::<Vec<_>>(), expected);
        assert_eq!((counts["rows without text"], counts["documents without a group"]), (1, 1));
    }
}

#[test]
fn a_label_has_one_spelling_and_is_never_lost() {
    for label in ["none", "None", "NA", "N/A", "a; b|c", "0", "1.5", "007", "(other)"] {
        assert_eq!(labels_of_cell(label, false).unwrap(), [label]);
        assert_eq!(labels_of_json(&format!("{label:?}"), false).unwrap(), [label]);
    }
    for (written, label) in [("1.0", "1"), ("-1.0", "-1"), ("true", "true"), ("[2]", "2")] {
        assert_eq!(labels_of_cell(&written.to_uppercase(), false).unwrap(), [label]);
        assert_eq!(labels_of_json(written, false).unwrap(), [label]);
    }
}

#[test]
fn lists_are_read_as_each_tool_writes_them() {
    for cell in [
        "b c|a",
        " a ; b c;a;",
        r#"["a", "b c"]"#,
        r#"['a', "b c"]"#,
        "['a'\n 'b c']",
        "[a, b c]",
        "('a', 'b c')",
        "{'b c', 'a'}",
    ] {
        assert_eq!(labels_of_cell(cell, true).unwrap(), ["a", "b c"], "{cell}");
    }
    assert_eq!(labels_of_cell("[1 2]", true).unwrap(), ["1", "2"]);
    assert_eq!(labels_of_cell(r"['a\'s, b']", true).unwrap(), ["a's, b"]);
    assert_eq!(labels_of_json(r#"["a|b", "NULL", 1.0]"#, true).unwrap(), ["1", "NULL", "a|b"]);
    for cell in ["", "[]", "NaN"] {
        assert!(labels_of_cell(cell, true).unwrap().is_empty());
    }
    assert!(labels_of_json("null", true).unwrap().is_empty());
}

#[test]
fn parquet_labels_may_be_typed_or_lists() {
    let lists = [Some(vec![Some(2), Some(1)]), Some(vec![]), None];
    let mut names = LargeListBuilder::new(StringDictionaryBuilder::<Int32Type>::new());
    names.extend([Some(vec![Some("a;\"b")]), None, Some(vec![Some("NA")])]);
    let cases: [(ArrayRef, _); 4] = [
        (Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists)), ["1+2", "", ""]),
        (Arc::new(names.finish()), ["a;\"b", "", "NA"]),
        (Arc::new(BooleanArray::from(vec![true, false, true])), ["true", "false", "true"]),
        (Arc::new(Float64Array::from(vec![1.0, 0.0, f64::NAN])), ["1", "0", ""]),
    ];
    for (labels, expected) in cases {
        let text = Arc::new(StringArray::from(vec!["Jansen"; 3]));
        let file = parquet(vec![("labels", labels), ("text", text)]);
        let (documents, _) = read("a.parquet", &file, &columns(true)).unwrap();
        assert_eq!(documents.iter().map(|d| d.labels.join("+")).collect::<Vec<_>>(), expected);
        if expected.contains(&"") {
            assert_fails(read("a.parquet", &file, &columns(false)), &["a.parquet row "]);
        }
    }
}

#[test]
fn unclear_labels_are_refused_with_their_line() {
    for (cell, several, cause) in [
        ("", false, "no label"),
        ("NULL", false, "no label"),
        ("['a', 'b']", false, "make tasks.ade a multi-label task"),
        ("[0, 1, 0]", true, "a 0 or 1 for each class"),
        ("['Jansen]", true, "not a plain list"),
        (r#"[{"name": "Jansen"}]"#, true, "not a plain list"),
        ("{'a': 1}", true, "not a plain list"),
    ] {
        assert_fails(labels_of_cell(cell, several), &["a.csv line 2", cause]);
    }
}

#[test]
fn errors_name_the_tasks_own_keys() {
    let one = columns(false);
    assert_fails(read("a.csv", "body,label\nJansen,1\n", &one), &["Set tasks.ade.text to"]);
    assert_fails(read("a.csv", "text,class\nJansen,1\n", &one), &["tasks.ade.label", "class"]);
    assert_fails(read("a.csv", "text,label\n", &one), &["no document has text"]);
    assert_fails(read("a.txt", "Jansen", &one), &["a.txt: no table"]);
    let folder = Folder::new();
    let file = folder.write("a.jsonl", r#"{"body": "Jansen"}"#);
    assert_fails(read_unlabelled(&file, &one, &mut Counts::new()), &["tasks.ade.text"]);
}

#[test]
fn a_folder_gives_its_tables_or_all_its_documents() {
    let folder = Folder::new();
    folder.write("a.csv", "id,text,label\n1,koorts,ja\n");
    folder.write("b/a.jsonl", r#"{"id": 1, "text": "hoest", "labels": ["nee"]}"#);
    folder.write("c.txt", "pijn");
    folder.write("d.txt.zst", zstd::encode_all(&b"jeuk"[..], 1).unwrap());
    let counts = &mut Counts::new();
    assert_eq!(read_classified(folder.path(), &columns(false), counts).unwrap().len(), 2);
    assert_eq!(
        (counts["files of other kinds"], counts["documents with the id of another"]),
        (2, 1)
    );
    let all = read_unlabelled(folder.path(), &columns(false), counts).unwrap();
    assert_eq!(all.iter().map(|d| d.id.as_str()).collect::<Vec<_>>(), ["1", "1", "c", "d"]);
}

#[test]
fn an_unlabelled_text_is_what_brat_reads() {
    let folder = Folder::new();
    folder.write("txt/a.1.txt", "\u{feff}\r\n koorts\r\n\r\n");
    folder.write("ann/a.1.ann", "");
    let counts = &mut Counts::new();
    let documents = read_unlabelled(folder.path(), &columns(false), counts).unwrap();
    assert_eq!((&*documents[0].id, &*documents[0].text), ("a.1", "\r\n koorts\r\n\r\n"));
    assert_eq!(documents, read_entities(folder.path(), counts).unwrap());
}

#[test]
fn the_open_sets_keep_every_document() {
    for (name, several, size) in [("ade", false, (20_896, 2)), ("hallmarks", true, (1_852, 10))] {
        let Some(file) = open_data(&format!("tasks/{name}.jsonl.zst")) else { return };
        let documents = read_classified(&file, &columns(several), &mut Counts::new()).unwrap();
        let labels: std::collections::HashSet<_> =
            documents.iter().flat_map(|d| &d.labels).collect();
        assert_eq!((documents.len(), labels.len()), size);
    }
}
