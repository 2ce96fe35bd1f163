use crate::support::*;

const MAIN: (&str, &str) =
    ("a.obo", "[Term]\nid: 1\nname: fever\nalt_id: 8\n[Term]\nid: 2\nname: pain\n");

#[test]
fn a_table_alone_is_an_ontology() {
    let table = "Concept ID;Term;Preferred;Parent_ID\n1;bevinding\n2;pyrexie;ONWAAR;1\n\
                 2;koorts;WAAR;1\n3;griep;;1 | 2\n3;influenza;;3\n4;griep;;2.0\nTotaal\n";
    let ontology = ontology_of(&[("a.csv", table)], "nl").unwrap();
    assert_eq!(ontology.ids(), ["1", "2", "3", "4"]);
    assert_eq!(ontology.edges(), [("2", "1"), ("3", "1"), ("3", "2"), ("4", "2")]);
    assert_eq!(ontology.terms_of("2"), ["koorts", "pyrexie"]);
    assert_eq!((ontology.preferred("2"), ontology.preferred("3")), (Some("koorts"), Some("griep")));
    assert_eq!(ontology.counts["IS-A edges to self"], 1);
}

#[test]
fn a_code_that_ends_in_point_zero_is_its_own_concept() {
    let table = "concept_id,term,parent_id\n250,a,\n250.0,b,250\n250.01,c,250.0\n";
    let ontology = ontology_of(&[("a.csv", table)], "en").unwrap();
    assert_eq!(ontology.edges(), [("250.0", "250"), ("250.01", "250.0")]);
}

#[test]
fn extra_terms_join_the_main_ontology() {
    let table =
        "concept_id,term,preferred\n8,pyrexia,true\n1,fever,\n2,ache,true\n2,hurt,true\n9,typo,\n";
    let ontology = ontology_of(&[("a.csv", table), MAIN], "en").unwrap();
    assert_eq!(ontology.ids(), ["1", "2"]);
    assert_eq!(ontology.terms_of("1"), ["fever", "pyrexia"]);
    assert_eq!((ontology.preferred("1"), ontology.preferred("2")), (Some("fever"), Some("ache")));
    let expected = [
        ("repeated terms", 1),
        ("rows for concepts that the ontology lacks", 1),
        ("rows moved from a retired id", 1),
        ("second preferred terms read as synonyms", 1),
    ];
    assert_eq!(ontology.counts, expected.into());
}

#[test]
fn an_unknown_id_with_a_place_in_the_graph_is_a_new_concept() {
    let table = "concept_id,term,parent_id\nL1,local,\nL2,long fever,8|L1\n";
    let ontology = ontology_of(&[MAIN, ("a.csv", table)], "en").unwrap();
    assert_eq!(ontology.edges(), [("L2", "1"), ("L2", "L1")]);
}

#[test]
fn a_table_that_cannot_be_meant_is_refused() {
    for (table, cause) in [
        ("id,term\n1,a\n", "no \"concept_id\" column"),
        ("concept_id,term\nX:1,a\n", "none of these concept ids"),
        ("concept_id,term,parent_id\n5,a,X:1\n", "no parent_id is the id of a concept"),
        ("concept_id;term\n1;a\n1,55510E+13;b\n", "line 3: a spreadsheet has rounded"),
        ("concept_id,term,preferred\n1,a,maybe\n", "line 2: \"preferred\""),
        ("concept_id,term\n1,\"a\n2,5\"\n", "line 2: the term runs over several lines"),
        ("", "no row"),
    ] {
        assert_fails(ontology_of(&[MAIN, ("a.csv", table)], "en"), &["a.csv", cause]);
    }
}
