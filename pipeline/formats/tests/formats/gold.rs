//! brat and PubTator.

use std::path::Path;

use anyhow::Result;
use ontobert_formats::Counts;
use ontobert_formats::gold::{self, GoldDocument};
use ontobert_schemas::CharMap;

use crate::support::*;

pub fn read(path: &Path) -> Result<(Vec<GoldDocument>, Counts)> {
    let mut counts = Counts::new();
    Ok((gold::read(path, &mut counts)?, counts))
}

fn brat(text: &str, annotations: &str) -> Result<(Vec<GoldDocument>, Counts)> {
    let folder = Folder::new();
    folder.write("a.txt", text);
    folder.write("a.ann", annotations);
    read(folder.path())
}

fn mentioned(document: &GoldDocument) -> Vec<&str> {
    let map = CharMap::new(&document.text);
    document.mentions.iter().map(|mention| map.slice(mention.chars.clone()).unwrap()).collect()
}

#[test]
fn brat_offsets_count_characters_and_references_stay_as_written() {
    let annotations = "N1\tReference T2 HPO:HP:0001945\tFever\nT2\tSYMPTOM 8 14\tkoorts\n\
                       T1\tPERSON 0 7\tpatiënt\nN2\tReference T2 SCTID:386661006\tkoorts\n\
                       A1\tNegated T2\nN3\tReference E1 X:1\tx\n";
    let (documents, counts) = brat("patiënt koorts", annotations).unwrap();
    assert_eq!(
        (documents[0].id.as_str(), mentioned(&documents[0])),
        ("a", vec!["patiënt", "koorts"])
    );
    assert_eq!(documents[0].mentions[1].label, "SYMPTOM");
    assert_eq!(documents[0].mentions[1].concept_ids, ["HPO:HP:0001945", "SCTID:386661006"]);
    let expected = [("references to no mention", 1), ("relations, attributes and notes", 1)];
    assert_eq!(counts, expected.into());
}

#[test]
fn a_discontinuous_mention_covers_its_gap() {
    let (documents, counts) = brat("pain in left arm", "T1\tS 0 4;13 16\tpain arm\n").unwrap();
    assert_eq!(mentioned(&documents[0]), ["pain in left arm"]);
    assert_eq!(counts["discontinuous mentions read whole"], 1);
}

#[test]
fn line_ends_in_gold_text_are_kept() {
    let (documents, _) = brat("\u{feff}hoest\r\nkoorts\r\n", "T1\tS 7 13\tkoorts\r\n").unwrap();
    assert_eq!(documents[0].text, "hoest\r\nkoorts\r\n");
    assert_eq!(mentioned(&documents[0]), ["koorts"]);
}

#[test]
fn offsets_that_count_something_else_are_refused_with_the_cause() {
    for (text, offsets, cause) in [
        ("hoest\r\nJansen.", "6 12", "do not count the CR"),
        ("hoest\nJansen.", "7 13", "the text has LF"),
        ("hoest ë Jansen.", "9 15", "count bytes"),
        ("hoest 🙂 Jansen.", "9 15", "UTF-16"),
    ] {
        // One wrong mention of two would pass as a slip.
        let annotations = format!("T1\tS 0 5\thoest\nT2\tS {offsets}\tJansen\n");
        assert_fails(brat(text, &annotations), &["a.ann line 2", cause]);
    }
}

#[test]
fn a_few_wrong_offsets_are_counted_and_many_refused() {
    let text = "Jansen, ".repeat(100);
    let shifted = |wrong: usize, start_by: usize, end_by: usize| {
        let line = |n: usize| {
            let (start, end) = if n < wrong { (start_by, end_by) } else { (0, 6) };
            format!("T{n}\tS {} {}\tJansen\n", 8 * n + start, 8 * n + end)
        };
        brat(&text, &(0..100).map(line).collect::<String>())
    };
    let (documents, counts) = shifted(5, 3, 9000).unwrap();
    assert_eq!((documents[0].mentions.len(), counts["mentions with wrong offsets"]), (95, 5));
    assert_fails(shifted(6, 4, 2), &["a.ann line 1", "6 of 100", "changed after"]);
    assert_fails(shifted(100, 1, 7), &["one too high"]);
    assert_fails(shifted(100, 0, 5), &["last character"]);
}

#[test]
fn texts_may_lie_in_a_sibling_folder() {
    let folder = Folder::new();
    let text = folder.write("train/txt/a.1.txt", "hoest");
    folder.write("train/ann/a.1.ann", "");
    folder.write("train/txt/b.txt", "koorts");
    let (documents, counts) = read(folder.path()).unwrap();
    assert_eq!((documents.len(), documents[0].id.as_str(), &documents[0].file), (1, "a.1", &text));
    assert_eq!(counts["texts without an .ann file"], 1);
    assert_eq!(read(&folder.path().join("train/ann")).unwrap().0, documents);

    folder.write("train/ann/c.ann", "");
    assert_fails(read(folder.path()), &["c.ann", "text is missing"]);
}

#[test]
fn what_is_not_brat_is_refused() {
    for line in ["T1 S 0 6 Jansen", "T1\tS 0 x\tJansen", "Jansen", "N1\tReference\tJansen"] {
        assert_fails(brat("Jansen", line), &["a.ann line 1", "not a brat annotation"]);
    }
    assert_fails(read(Folder::new().path()), &["no gold documents"]);
}

const ARTICLE: &str = "7|t|Patiënt|A\n7|a|Fever and pain\n7\t20\t24\tpain\tDisease\t-1\n\
                       7\t10\t24\tFever and pain\tDisease\tD1|D2+D3\n7\tCID\tC1\tD1\n";

#[test]
fn pubtator_is_read_however_it_was_saved() {
    for (name, bytes) in saved_forms("gold.txt", ARTICLE) {
        let (documents, _) = read(&Folder::new().write(&name, bytes)).unwrap();
        assert_eq!(documents[0].text, "Patiënt|A Fever and pain");
        assert_eq!(mentioned(&documents[0]), ["Fever and pain", "pain"]);
        assert_eq!(documents[0].mentions[0].concept_ids, ["D1", "D2", "D3"]);
        assert!(documents[0].mentions[1].concept_ids.is_empty());
    }
}

#[test]
fn a_repeated_article_is_merged() {
    let content = format!("{ARTICLE}\n{ARTICLE}7\t10\t15\tFever\tDisease\n");
    let (documents, counts) = read(&Folder::new().write("a", content)).unwrap();
    assert_eq!((documents.len(), counts["repeated gold documents"]), (1, 1));
    assert_eq!(mentioned(&documents[0]), ["Fever", "Fever and pain", "pain"]);
}

#[test]
fn what_is_not_pubtator_is_refused() {
    for (content, cause) in [
        ("T1\tS 0 6\tJansen\n", "line 1: PubTator begins"),
        ("1|t|Jansen\nJansen again\n", "line 2: not a PubTator line"),
        ("1|t|Jansen\n2\t0\t6\tJansen\tS\n", "line 2: the id"),
        ("1|t|a \n1|a|Jansen\n1\t2\t8\tJansen\tS\n", "gained a space"),
    ] {
        assert_fails(read(&Folder::new().write("a", content)), &[cause]);
    }
}
