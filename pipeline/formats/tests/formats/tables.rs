//! Corpora in CSV, TSV and JSON Lines.

use ontobert_formats::corpus::{Document, Options};

use crate::support::*;

#[test]
fn columns_go_by_the_names_in_the_recipe() {
    let text = ["S", "O", "P"].map(String::from);
    let (id, group, date) = (Some("nr"), Some("patient_id"), Some("datum"));
    let options = Options { text: &text, id, group, date, ..defaults() };
    let expected = [Document {
        id: Some("123456789012345678901".into()),
        place: Some(2),
        group: Some("7".into()),
        date: Some(10),
        text: "hoest\nrust".into(),
        conllu: None,
    }];
    let csv = "NR ;Patient ID;datum;s;o;p\n123456789012345678901;7.0;1970-01-11;hoest;NULL;rust\n\
               2;8;;; ;\n";
    let jsonl = r#"{"nr": 1, "S": null}
        {"nr":123456789012345678901, "patient_id":7.0, "datum":"1970-01-11", "S":"hoest", "O":"", "P":"rust"}"#;
    for (name, content) in [("a.csv", csv), ("a.jsonl", jsonl)] {
        let (documents, counts) = documents(name, content, &options).unwrap();
        assert_eq!(documents, expected, "{name}");
        assert_eq!(counts["rows without text"], 1);
    }
}

#[test]
fn the_header_decides_the_separator() {
    for content in [
        "id,text\n1,\"a, b; c\"\n",
        "id;text\n1;\"a, b; c\"\n",
        "id\ttext\n1\ta, b; c\n",
        "id|text|\n1|a, b; c|\n",
        "\"id\", \"text\"\n\"1\", \"a, b; c\"\n",
        "text\na, b; c\n",
    ] {
        assert_eq!(texts(&documents("a.csv", content, &defaults()).unwrap().0), ["a, b; c"]);
    }
}

#[test]
fn titles_empty_rows_and_repeated_headers_are_counted() {
    let content = "sep=;\n\"Export, 2024\n\nid;text\n1;hoest\n;\nid;text\n2;koorts\n";
    let (documents, counts) = documents("a.csv", content, &defaults()).unwrap();
    assert_eq!(texts(&documents), ["hoest", "koorts"]);
    assert_eq!((documents[1].id.as_deref(), documents[1].place), (Some("2"), Some(8)));
    let expected = [("empty rows", 1), ("lines above the header", 2), ("repeated headers", 1)];
    assert_eq!(counts, expected.into());
}

#[test]
fn quotes_wrap_a_field_or_belong_to_it() {
    let content = "text\tid\n\"a \"\"b\"\"\n\nc\"\t1\n\"Blue toe\" syndrome\t2\n5\" long\t3\n";
    let (documents, _) = documents("a.tsv", content, &defaults()).unwrap();
    assert_eq!(texts(&documents), ["a \"b\"\n\nc", "\"Blue toe\" syndrome", "5\" long"]);
}

#[test]
fn an_unclosed_quote_swallows_no_rows() {
    for later in ["", "3,koorts\n", "3,\"koorts\"\n4,hoest\n"] {
        let content = format!("id,text\n1,a\n2,\"Jansen\n{later}");
        assert_fails(documents("a.csv", content, &defaults()), &["a.csv line 3", "never closed"]);
    }
}

#[test]
fn stray_quotes_that_pair_up_are_counted() {
    let content = "id,text\n1,\"hoest\n2,koorts\n3,5\"\n4,\"two\nlines\"\n";
    let (_, counts) = documents("a.csv", content, &defaults()).unwrap();
    assert_eq!(counts, [("quoted fields whose lines look like rows", 1)].into());
}

#[test]
fn a_row_of_another_width_is_refused() {
    for (row, line) in [("1,Jansen, hoest", "line 2"), ("1,hoest\nJansen", "line 3")] {
        let content = format!("id,text\n{row}\n");
        assert_fails(documents("a.csv", content, &defaults()), &[line, "header has 2 fields"]);
    }
}

#[test]
fn a_missing_column_lists_those_of_a_real_header() {
    let listed = "no \"text\" column. Set corpus.text to one of: body, id.";
    assert_fails(
        documents("a.csv", "Export\nbody,id\nJansen,1\n", &defaults()),
        &["line 2", listed],
    );
    assert_fails(documents("a.jsonl", r#"{"body":"Jansen","id":1}"#, &defaults()), &[listed]);
}

#[test]
fn a_first_row_that_may_be_a_patient_is_not_shown() {
    for content in ["Jansen,hoofdpijn\n", "12,Jansen,id\n"] {
        assert_fails(documents("a.csv", content, &defaults()), &["no header", "corpus.text"]);
    }
}

#[test]
fn two_columns_of_one_name_are_refused_unless_one_is_exact() {
    assert_fails(documents("a.csv", "text,text\na,b\n", &defaults()), &["several columns"]);
    assert_eq!(texts(&documents("a.csv", "Text,text\na,b\n", &defaults()).unwrap().0), ["b"]);
}

#[test]
fn bad_json_is_placed_but_not_quoted() {
    for (line, cause) in [
        (r#""Jansen""#, "not a JSON object"),
        (r#"{"text": "Jansen"#, "not a JSON object"),
        (r#"{"text": ["Jansen"]}"#, "a list"),
        (r#"{"text": "Jansen \ud83d"}"#, "surrogate"),
    ] {
        let content = format!("{{\"text\": \"a\"}}\n{line}\n");
        assert_fails(documents("a.jsonl", content, &defaults()), &["a.jsonl line 2", cause]);
    }
}

fn day(cell: &str, date_format: Option<&str>) -> anyhow::Result<Option<i32>> {
    let options = Options { date: Some("date"), date_format, ..defaults() };
    Ok(documents("a.tsv", format!("text\tdate\na\t{cell}\n"), &options)?.0[0].date)
}

#[test]
fn a_date_is_the_day_as_written() {
    for (cell, format) in [
        ("2024-02-01", None),
        ("2024/2/1", None),
        ("20240201", None),
        ("2024-02-01 23:59:00.123", None),
        ("2024-02-01T00:30:00+01:00", None),
        ("1-2-2024", Some("%d-%m-%Y")),
        ("02/01/2024 13:00", Some("%m/%d/%Y")),
        ("1706788800", Some("%s")),
    ] {
        assert_eq!(day(cell, format).unwrap(), Some(19754), "{cell}");
    }
    assert_eq!(day("", None).unwrap(), None);
}

#[test]
fn a_date_is_never_guessed() {
    for cell in ["01/02/2024", "01-02-24", "01022024", "45323", "2024-02-30", "Jansen"] {
        assert_fails(day(cell, None), &["a.tsv line 2", "corpus.date_format"]);
    }
    assert_fails(day("01-02-24", Some("%d-%m-%Y")), &["99-99-99 ", "%d-%m-%Y"]);
    assert_fails(day("01-02-2024", Some("%Q")), &["corpus.date_format"]);
}
