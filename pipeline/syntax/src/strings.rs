//! The numbers that spaCy gives to strings, and the hashes that pick rows of its tables.

use std::sync::LazyLock;

use foldhash::HashMap;

/// A reserved symbol's number, or any other string's hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StringId(pub u64);

impl StringId {
    pub fn of(text: &str) -> Self {
        static NUMBERS: LazyLock<HashMap<&str, u64>> =
            LazyLock::new(|| SYMBOLS.iter().map(String::as_str).zip(0..).collect());
        Self(NUMBERS.get(text).copied().unwrap_or_else(|| murmur2::murmur64a(text.as_bytes(), 1)))
    }

    pub fn symbol(self) -> Option<&'static str> {
        SYMBOLS.get(usize::try_from(self.0).ok()?).map(String::as_str)
    }
}

pub fn four_hashes(bytes: &[u8], seed: u32) -> [u32; 4] {
    let (first, second) = mur3::murmurhash3_x64_128(bytes, seed);
    [first, first >> 32, second, second >> 32].map(|half| half as u32)
}

/// The reserved symbols by number. No model folder lists them, and they occur in ordinary text:
/// `X` is the shape of a capital, and `number` and `agent` are words.
static SYMBOLS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let names = |list: &'static str| list.split(' ').map(String::from);
    std::iter::once(String::new())
        .chain(names(FLAGS))
        .chain((19..=63).map(|number| format!("FLAG{number}")))
        .chain(names(ATTRIBUTES_AND_TAGS))
        .chain((1..=276).map(|number| format!("DEPRECATED{number:03}")))
        .chain(names(LABELS))
        .collect()
});

const FLAGS: &str = "IS_ALPHA IS_ASCII IS_DIGIT IS_LOWER IS_PUNCT IS_SPACE IS_TITLE IS_UPPER \
    LIKE_URL LIKE_NUM LIKE_EMAIL IS_STOP IS_OOV_DEPRECATED IS_BRACKET IS_QUOTE IS_LEFT_PUNCT \
    IS_RIGHT_PUNCT IS_CURRENCY";

const ATTRIBUTES_AND_TAGS: &str = "ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA \
    POS TAG DEP ENT_IOB ENT_TYPE HEAD SENT_START SPACY PROB LANG ADJ ADP ADV AUX CONJ CCONJ DET \
    INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X EOL SPACE";

const LABELS: &str = "PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW \
    DATE TIME PERCENT MONEY QUANTITY ORDINAL CARDINAL acomp advcl advmod agent amod appos attr \
    aux auxpass cc ccomp complm conj cop csubj csubjpass dep det dobj expl hmod hyph infmod intj \
    iobj mark meta neg nmod nn npadvmod nsubj nsubjpass num number oprd obj obl parataxis partmod \
    pcomp pobj poss possessive preconj prep prt punct quantmod relcl rcmod root xcomp acl \
    ENT_KB_ID MORPH ENT_ID IDX _";
