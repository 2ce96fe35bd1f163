//! Published files, against figures that their makers give or that the files state themselves.

use ontobert_formats::conllu;
use ontobert_test_support::open_data;

use crate::gold;
use crate::support::*;

#[test]
fn hpo_reads_in_english_and_in_dutch() {
    let Some(hpo) = open_data("ontologies/hp.obo.zst") else { return };
    let Some(labels) = open_data("ontologies/hp-terms-nl.tsv") else { return };
    let paths = [hpo, labels];
    let english = read_ontology(&paths[..1], "en").unwrap();
    assert_eq!(
        (english.concepts.len(), english.preferred("HP:0001250")),
        (19_034, Some("Seizure"))
    );
    assert!(english.replacements().contains(&("HP:0004715", "HP:0000003")));

    let dutch = read_ontology(&paths, "nl").unwrap();
    assert_eq!(dutch.is_a, english.is_a);
    let table = std::fs::read_to_string(&paths[1]).unwrap();
    let labels: std::collections::HashSet<_> = table.split('\t').map(str::trim).collect();
    assert!(dutch.terms.iter().all(|term| labels.contains(term.text)));
    assert!(dutch.concepts.iter().all(|c| c.preferred_term.is_some() != c.fallback_name.is_some()));
}

#[test]
fn the_disease_ontology_reads() {
    let Some(file) = open_data("ontologies/doid.obo.zst") else { return };
    assert_eq!(read_ontology(&[file], "en").unwrap().concepts.len(), 6_971);
}

#[test]
fn snomed_internationals_dummy_release_reads() {
    let Some(folder) = open_data("ontologies/rf2-dummy") else { return };
    let ontology = read_ontology(&[folder], "en").unwrap();
    assert_eq!((ontology.concepts.len(), ontology.is_a.len()), (101, 113));
    assert_eq!(ontology.replacements(), [("246188002", "404684003")]);
    // Its US refset has one row, and its GB refset the rest.
    assert!(ontology.counts.get("concepts without a preferred term in the refset") < Some(&10));
}

#[test]
fn the_corpora_read_whole() {
    for name in ["en/medquad", "en/ohsumed", "nl/wikipedia", "sv/pubmedqa"] {
        let Some(file) = open_data(&format!("corpus-{name}.jsonl.zst")) else { return };
        let bytes = zstd::decode_all(std::fs::File::open(&file).unwrap()).unwrap();
        let (documents, _) = read_corpus(&file, &defaults()).unwrap();
        assert_eq!(documents.len(), str::from_utf8(&bytes).unwrap().lines().count());
    }
}

#[test]
fn treebank_sentences_equal_their_text_comments() {
    for name in ["nl_alpino", "sv_talbanken"] {
        let Some(file) = open_data(&format!("treebanks/{name}-ud-test.conllu.zst")) else { return };
        let (documents, _) = read_corpus(&file, &defaults()).unwrap();
        assert!(!documents.is_empty());
        for document in documents {
            let lines = document.conllu.unwrap();
            let stated: Vec<_> =
                lines.lines().filter_map(|l| l.strip_prefix("# text = ")).collect();
            let text = |conllu::Sentence { tokens }| {
                &document.text[tokens[0].bytes.start..tokens[tokens.len() - 1].bytes.end]
            };
            let found: Vec<_> = conllu::sentences(&lines).unwrap().into_iter().map(text).collect();
            assert_eq!(found, stated);
        }
    }
}

#[test]
fn the_gold_sets_keep_every_mention() {
    for (name, size) in [
        ("gsc-plus/dev", (22, 173)),
        ("gsc-plus/test", (206, 1_949)),
        ("ncbi-disease/dev", (100, 787)),
        ("ncbi-disease/test", (100, 960)),
        // Of 593 abstracts, one with 11 mentions is listed twice.
        ("ncbi-disease/train", (592, 5_145 - 11)),
    ] {
        let Some(file) = open_data(&format!("{name}.pubtator")) else { return };
        let (documents, _) = gold::read(&file).unwrap();
        let mentions: usize = documents.iter().map(|document| document.mentions.len()).sum();
        assert_eq!((documents.len(), mentions), size, "{name}");
    }
}
