//! What the span rules read of a sentence.

use ontobert_schemas::{CharOffset, Role, TokenIndex, row, text_enum};

row! {
    /// Columns of `sentences`.
    pub struct ParsedSentence<'a> {
        sentence_id: u64,
        role: Role,
        text: &'a str,
        token_starts: Vec<CharOffset>,
        token_ends: Vec<CharOffset>,
        tags: Vec<Tag>,
        heads: Vec<TokenIndex>,
        labels: Vec<Label>,
        chunk_starts: Vec<TokenIndex>,
        chunk_ends: Vec<TokenIndex>,
    }
}

text_enum! {
    /// The universal part-of-speech tags that the rules tell apart.
    Tag {
        Adj = "ADJ",
        Adp = "ADP",
        Adv = "ADV",
        Aux = "AUX",
        Cconj = "CCONJ",
        Det = "DET",
        Intj = "INTJ",
        Noun = "NOUN",
        Pron = "PRON",
        Propn = "PROPN",
        Sconj = "SCONJ",
        Sym = "SYM",
        Verb = "VERB",
        X = "X",
        Other = "",
    } else Other
}

text_enum! {
    /// The dependency labels that the rules tell apart: those of Universal Dependencies, and the
    /// ClearNLP ones of spaCy's English models.
    Label {
        Amod = "amod",
        Appos = "appos",
        Case = "case",
        Compound = "compound",
        Conj = "conj",
        Dobj = "dobj",
        Fixed = "fixed",
        Flat = "flat",
        FlatName = "flat:name",
        Nmod = "nmod",
        Nsubj = "nsubj",
        NsubjPass = "nsubj:pass",
        Obj = "obj",
        Pobj = "pobj",
        Prep = "prep",
        Punct = "punct",
        Other = "",
    } else Other
}
