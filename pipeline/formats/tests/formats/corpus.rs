//! Folders, encodings and `.txt` files.

use ontobert_formats::Counts;
use ontobert_formats::corpus::{self, Options, TextUnit};

use crate::support::*;

const NOTES: &str = "Patiënt hoest.\nJa\n \n\nGeen koorts.\n";

#[test]
fn a_text_file_is_cut_by_its_unit() {
    let cut = |unit| {
        let (documents, _) = documents("a.txt", NOTES, &Options { unit, ..defaults() }).unwrap();
        documents.into_iter().map(|document| (document.place, document.text)).collect::<Vec<_>>()
    };
    let at = |line, text: &str| (Some(line), text.to_owned());
    assert_eq!(cut(TextUnit::File), [(None, NOTES.trim_end().to_owned())]);
    assert_eq!(cut(TextUnit::Line), [at(1, "Patiënt hoest."), at(2, "Ja"), at(5, "Geen koorts.")]);
    assert_eq!(cut(TextUnit::Paragraph), [at(1, "Patiënt hoest.\nJa"), at(5, "Geen koorts.")]);
}

#[test]
fn how_a_file_was_saved_does_not_matter() {
    let options = Options { unit: TextUnit::Paragraph, ..defaults() };
    for (name, text) in [
        ("a.txt", NOTES),
        ("a.csv", "text,id\n\"Patiënt\nhoest\",1\nkoorts,2\n"),
        ("a.jsonl", "{\"text\": \"Patiënt\"}\n\n{\"text\": \"koorts\"}\n"),
    ] {
        let clean = documents(name, text, &options).unwrap();
        assert_eq!(clean.0.len(), 2);
        for (name, bytes) in saved_forms(name, text) {
            assert_eq!(documents(&name, bytes, &options).unwrap(), clean, "{name}");
        }
    }
}

#[test]
fn a_crlf_across_the_edge_of_the_buffer_is_one_line_end() {
    // Lines of three bytes put a CR on every possible edge.
    let options = Options { unit: TextUnit::Paragraph, ..defaults() };
    let (documents, _) = documents("a.txt", "a\r\n".repeat(100_000), &options).unwrap();
    assert_eq!(documents.len(), 1);
}

#[test]
fn a_document_of_over_a_million_characters_is_read_whole() {
    let long = "koorts ë".repeat(200_000);
    let options = Options { unit: TextUnit::Line, ..defaults() };
    for (name, content) in [
        ("a.txt", format!("a\n{long}\nb\n")),
        ("a.csv", format!("text\na\n\"{long}\"\nb\n")),
        ("a.jsonl", ["a", &long, "b"].map(|text| format!("{{\"text\":\"{text}\"}}\n")).concat()),
    ] {
        assert!(texts(&documents(name, content, &options).unwrap().0) == ["a", &long, "b"]);
    }
}

#[test]
fn bytes_that_are_not_text_are_refused() {
    for start in [&b""[..], b"\xef\xbb\xbf"] {
        let latin = [start, b"text\nJansen\npati\xebnt Jansen\n"].concat();
        assert_fails(documents("a.csv", &latin, &defaults()), &["a.csv line 3", "UTF-8"]);
    }
    let unmarked: Vec<_> = "Jansen".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_fails(documents("a.txt", unmarked, &defaults()), &["a.txt line 1", "UTF-16"]);
}

#[test]
fn a_packed_file_that_is_cut_short_is_refused() {
    for (name, bytes) in saved_forms("a.txt", NOTES).split_off(5) {
        assert_fails(documents(&name, &bytes[..bytes.len() - 5], &defaults()), &[&name, "whole"]);
    }
}

#[test]
fn empty_files_and_damaged_characters_are_counted() {
    for name in ["a.txt", "a.csv", "a.jsonl", "a.conllu"] {
        let counts = Counts::from([("files without text", 1)]);
        assert_eq!(documents(name, "\n", &defaults()).unwrap(), (vec![], counts));
    }
    let (_, counts) = documents("a.txt", "pati\u{fffd}nt", &defaults()).unwrap();
    assert_eq!(counts["documents with damaged characters"], 1);
}

#[test]
fn a_folder_is_searched_in_order() {
    let folder = Folder::new();
    let wanted = ["a b/z.CSV.gz", "b.conllu.zst", "c.txt"].map(|name| folder.write(name, ""));
    for name in [".DS_Store", ".git/a.txt", "scan.pdf", "a.parquet.gz"] {
        folder.write(name, "");
    }
    let mut counts = Counts::new();
    assert_eq!(corpus::files(folder.path(), &mut counts).unwrap(), wanted);
    assert_eq!(counts["files of other kinds"], 2);
}

#[test]
fn a_path_without_corpus_files_is_refused() {
    let folder = Folder::new();
    let sheet = folder.write("notes.xlsx", "");
    let files = |path| corpus::files(path, &mut Counts::new());
    assert_fails(files(&sheet), &["notes.xlsx", ".csv"]);
    assert_fails(files(folder.path()), &["no corpus files"]);
    assert_fails(files(&folder.path().join("absent")), &["absent", "Check the path"]);
}

#[test]
fn check_finds_a_wrong_column_and_reads_no_further() {
    let folder = Folder::new();
    let file = folder.write("a.csv", "id,text\n1,hoest\n2,\"open\n");
    corpus::check(&file, &defaults()).unwrap();
    let grouped = Options { group: Some("patient"), ..defaults() };
    assert_fails(corpus::check(&file, &grouped), &["Set corpus.group to one of: id, text."]);
}
