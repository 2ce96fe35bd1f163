use crate::support::*;

const OBO: &str = r#"format-version: 1.2

[Term]
id: X:1
name: cystic fibrosis {source="y"} ! a comment
synonym: "a b" EXACT [X:two words]
synonym: "CF" EXACT ABBREVIATION []
synonym: "say \"ah\"! {x=1}" EXACT []
synonym: "lung disease" BROAD []
synonym: "EXACT" []
is_a: X:2 {source="y"} ! name
is_a: Y:9
alt_id: X:7

[Typedef]
id: part_of
name: part of
is_a: X:1

[Term]
name: 2-{amino}acid\, ë
id: X:2

[Term]
id: X:1
exact_synonym: "mucoviscidosis" []

[Term]
id: X:3
name: obsolete thing
is_obsolete: true
replaced_by: X:4

[Term]
id: X:4
is_obsolete: true
replaced_by: X:2

[Term]
id: X:5
is_obsolete: true
replaced_by: X:5
"#;

#[test]
fn terms_are_the_name_and_the_exact_synonyms() {
    let ontology = ontology_of(&[("a.obo", OBO)], "en").unwrap();
    let terms = ["CF", "a b", "cystic fibrosis", "mucoviscidosis", "say \"ah\"! {x=1}"];
    assert_eq!(ontology.terms_of("X:1"), terms);
    assert_eq!(ontology.preferred("X:1"), Some("cystic fibrosis"));
    assert_eq!(ontology.preferred("X:2"), Some("2-{amino}acid, ë"));
    assert_eq!(ontology.counts["synonyms that are not EXACT"], 2);
}

#[test]
fn a_parent_is_the_id_before_modifiers_and_comment() {
    let ontology = ontology_of(&[("a.obo", OBO)], "en").unwrap();
    assert_eq!(ontology.edges(), [("X:1", "X:2")]);
    assert_eq!(ontology.counts["IS-A edges to missing concepts"], 1);
}

#[test]
fn old_ids_lead_to_the_end_of_their_chain() {
    let ontology = ontology_of(&[("a.obo", OBO)], "en").unwrap();
    assert_eq!(ontology.ids(), ["X:1", "X:2"]);
    assert_eq!(ontology.replacements(), [("X:3", "X:2"), ("X:4", "X:2"), ("X:7", "X:1")]);
    assert_eq!(ontology.counts["retired ids without a replacement"], 1);
}

#[test]
fn how_the_file_was_saved_does_not_matter() {
    let clean = ontology_of(&[("a.obo", OBO)], "en").unwrap();
    for (name, bytes) in saved_forms("a.obo", OBO) {
        assert_eq!(read_ontology(&[Folder::new().write(&name, bytes)], "en").unwrap(), clean);
    }
}

#[test]
fn a_translation_replaces_the_english_terms() {
    let files = [("nl.tsv", "concept_id\tterm\nX:2\taminozuur\n"), ("a.obo", OBO)];
    let dutch = ontology_of(&files, "nl").unwrap();
    assert_eq!((dutch.terms.len(), dutch.preferred("X:2")), (1, Some("aminozuur")));
    assert_eq!(dutch.preferred("X:1"), None);
    assert_eq!(dutch.concept("X:1").fallback_name, Some("cystic fibrosis"));

    assert_eq!(
        ontology_of(&files, "en").unwrap().terms_of("X:2"),
        ["2-{amino}acid, ë", "aminozuur"]
    );
    assert_eq!(ontology_of(&files[1..], "nl").unwrap().preferred("X:1"), Some("cystic fibrosis"));
}

#[test]
fn what_is_not_obo_is_refused() {
    for (name, content, cause) in [
        ("a.obo", "<?xml version=\"1.0\"?>", "no [Term]"),
        ("a.obo", "\n[Term]\nname: a\n", "line 2: a [Term] needs exactly one id"),
        ("a.obo", "[Term]\nid: 1\nsynonym: \"a EXACT []\n", "line 3: the synonym's quotes"),
        ("a.owl", "", "unknown kind"),
    ] {
        assert_fails(ontology_of(&[(name, content)], "en"), &[name, cause]);
    }
}
