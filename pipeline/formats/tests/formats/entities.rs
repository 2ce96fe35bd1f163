//! Entities from BIO columns, brat and PubTator, and back out as predictions.

use anyhow::Result;
use ontobert_formats::Counts;
use ontobert_formats::tasks::*;
use ontobert_schemas::{CharMap, CharOffset};
use ontobert_test_support::open_data;

use crate::support::*;

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<(Vec<TaskDocument>, Counts)> {
    let mut counts = Counts::new();
    Ok((read_entities(&Folder::new().write(name, content), &mut counts)?, counts))
}

/// `LABEL:text` for each entity.
fn entities(documents: &[TaskDocument]) -> Vec<String> {
    let mut all = Vec::new();
    for TaskDocument { text, entities, .. } in documents {
        let slice = |entity: &Entity| CharMap::new(text).slice(entity.chars.clone()).unwrap();
        all.extend(entities.iter().map(|entity| format!("{}:{}", entity.label, slice(entity))));
    }
    all
}

fn document(id: &str, text: &str, spans: &[(u32, u32)]) -> TaskDocument {
    let entity =
        |&(start, end)| Entity { chars: CharOffset(start)..CharOffset(end), label: "S".into() };
    let entities = spans.iter().map(entity).collect();
    TaskDocument { id: id.into(), text: text.into(), entities, ..TaskDocument::default() }
}

#[test]
fn each_sentence_is_a_document_however_the_file_is_saved() {
    let tabs = "patiënt\tN\tO\nhoge\tA\tB-S\nkoorts\tN\tI-S\t\n\t\t\n\nniets\tN\tO\n";
    for text in [tabs.to_owned(), tabs.replace('\t', "  ")] {
        for (name, bytes) in saved_forms("a.conll", &text) {
            let expected = [
                document(&format!("{name}:1"), "patiënt hoge koorts", &[(8, 19)]),
                document(&format!("{name}:6"), "niets", &[]),
            ];
            assert_eq!(read(&name, bytes).unwrap(), (expected.to_vec(), Counts::new()));
        }
    }
}

#[test]
fn docstart_joins_sentences_but_not_their_entities() {
    let text = "a O\n-DOCSTART- -X- O\n\nb B-S\n\nc I-S\n\n-DOCSTART-\n-DOCSTART-\nd O\n";
    let (documents, counts) = read("a", text).unwrap();
    let joined = document("a:2", "b\nc", &[(0, 1), (2, 3)]);
    assert_eq!(documents, [document("a:1", "a", &[]), joined, document("a:9", "d", &[])]);
    assert_eq!(counts["gold documents without text"], 1);
}

#[test]
fn every_tag_scheme_gives_its_entities() {
    for (tags, expected, strays) in [
        ("B-X I-X B-X O B-Y", "X:a b,X:c,Y:e", 0),
        ("I-X I-X B-X O I-Y", "X:a b,X:c,Y:e", 2),
        ("B-X E-X S-X O S-Y", "X:a b,X:c,Y:e", 0),
        ("B_X L_X U_X O U_Y", "X:a b,X:c,Y:e", 0),
        ("B-X I-Y E-Y I-Y B-X-1", "X:a,Y:b c,Y:d,X-1:e", 2),
        ("B I O I B", "ENTITY:a b,ENTITY:d,ENTITY:e", 1),
    ] {
        let lines = ('a'..).zip(tags.split(' ')).map(|(token, tag)| format!("{token} {tag}\n"));
        let (documents, counts) = read("a", lines.collect::<String>()).unwrap();
        assert_eq!(entities(&documents).join(","), expected);
        assert_eq!(counts.get("entities that begin without a B tag").unwrap_or(&0), &strays);
    }
}

#[test]
fn comments_headers_and_blank_tokens_are_counted() {
    let text = "Token\tLabel\n# text = vitamin B\n#\tO\n \tB-S\n10 mg\tI-S\n\u{a0}\tB-S\n";
    let (documents, counts) = read("a.tsv", text).unwrap();
    assert_eq!(documents, [document("a.tsv:3", "# 10 mg", &[(2, 7)])]);
    let once = ["comments", "entities without text", "header lines"].map(|label| (label, 1));
    assert_eq!(counts, once.into_iter().chain([("tokens without text", 2)]).collect());
}

#[test]
fn what_is_not_bio_is_refused() {
    for text in ["a O\nJansen\n", "a O\nO Jansen\n", "a O\nJansen PER\n", "a O\nB\n"] {
        assert_fails(read("a", text), &["a line 2", "B-TYPE"]);
    }
    assert_fails(read("a.ann", "T1\tS 0 6\tJansen\n"), &["a.ann line 1", "name the folder"]);
    assert_fails(read("a", "1 Jansen O\n2 hoest B-S\n"), &["no number before"]);
    assert_fails(read("a", ""), &["no words"]);
}

#[test]
fn pubtator_is_known_by_its_first_line_and_an_entity_counts_once() {
    let text = "\n7|t|Fever\n7\t0\t5\tFever\tS\tC1\n7\t0\t5\tFever\tS\tC2\n8|t|Well\n";
    for (name, bytes) in saved_forms("a.conll", text) {
        let (documents, counts) = read(&name, bytes).unwrap();
        assert_eq!(documents, [document("7", "Fever", &[(0, 5)]), document("8", "Well", &[])]);
        assert_eq!(counts["repeated mentions"], 1);
    }
}

#[test]
fn written_brat_reads_back_with_any_span() {
    let text = "\u{feff}ë \r\n\r\n \"b\"\tc\u{2028}\nd\n";
    let chars: Vec<_> = text.chars().collect();
    let length = chars.len() as u32;
    let spans = (0..length).flat_map(|start| (start..=length).map(move |end| (start, end)));
    let has_text = |&(start, end): &(u32, u32)| {
        chars[start as usize..end as usize].iter().any(|c| !c.is_whitespace())
    };
    let spans: Vec<_> = spans.filter(has_text).collect();
    let documents = [document("a.1", text, &spans), document("b", "niets", &[])];
    let folder = Folder::new();
    write_brat(folder.path(), &documents).unwrap();
    assert_eq!(read_entities(folder.path(), &mut Counts::new()).unwrap(), documents);
}

#[test]
fn brat_gets_a_fragment_for_each_line_and_a_label_without_spaces() {
    let mut documents = [document("a", "pijn\r\narm", &[(0, 9)])];
    documents[0].entities[0].label = "Body part".into();
    let folder = Folder::new();
    write_brat(folder.path(), &documents).unwrap();
    let written = std::fs::read_to_string(folder.path().join("a.ann")).unwrap();
    assert_eq!(written, "T1\tBody_part 0 4;6 9\tpijn arm\n");
}

#[test]
fn ids_neither_leave_the_folder_nor_collide() {
    let long = "ë".repeat(200);
    let ids = ["../a", "a:1", "a/1", "A_1", "a_1~2", "", &long, &long];
    let folder = Folder::new();
    let out = folder.path().join("out");
    write_brat(&out, &ids.map(|id| document(id, "x", &[]))).unwrap();
    let found = read_entities(&out, &mut Counts::new()).unwrap();
    let names: Vec<_> = found.iter().map(|document| document.id.as_str()).collect();
    assert_eq!(names[..6], ["A_1~3", "_.._a", "_", "a_1", "a_1~2", "a_1~2~2"]);
    assert_eq!((names.len(), folder.path().read_dir().unwrap().count()), (ids.len(), 1));
}

#[test]
fn a_submission_has_one_quoted_row_for_each_entity() {
    let first = document("a", "\"blue\r\ntoe\tleft", &[(0, 5), (1, 15)]);
    let mut out = Vec::new();
    write_multiclinner(&mut out, &[first, document("a", "ë x", &[(2, 3)])]).unwrap();
    let expected = "filename\tlabel\tstart_span\tend_span\ttext\n\
                    a\tS\t0\t5\t\"\"\"blue\"\n\
                    a\tS\t1\t15\tblue  toe left\n\
                    a~2\tS\t2\t3\tx\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}

#[test]
fn an_entity_without_text_is_not_written() {
    for span in [(0, 99), (3, 3), (6, 7)] {
        let documents = [document("a", "Jansen hoest", &[span])];
        assert_fails(write_brat(Folder::new().path(), &documents), &["\"a\" has no text"]);
        assert_fails(write_multiclinner(Vec::new(), &documents), &["\"a\" has no text"]);
    }
}

#[test]
fn the_open_sets_keep_every_entity_also_through_brat() {
    for (name, size) in [
        ("tasks/swedish-1177.conll", (908, 1_125)),
        ("ncbi-disease/bio/train.conll.zst", (5_424, 5_134)),
        ("ncbi-disease/bio/test.conll", (940, 960)),
        ("ncbi-disease/test.pubtator", (100, 960)),
    ] {
        let Some(file) = open_data(name) else { return };
        let documents = read_entities(&file, &mut Counts::new()).unwrap();
        let mut found = entities(&documents);
        assert_eq!((documents.len(), found.len()), size, "{name}");
        let folder = Folder::new();
        write_brat(folder.path(), &documents).unwrap();
        let mut again = entities(&read_entities(folder.path(), &mut Counts::new()).unwrap());
        found.sort();
        again.sort();
        assert_eq!(found, again);
    }
}
