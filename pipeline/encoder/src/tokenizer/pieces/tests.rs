//! The cache against the whole pipeline, with real vocabularies and hostile text.

use ontobert_test_support::hub_model;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tokenizers::normalizers::replace::ReplacePattern;
use tokenizers::normalizers::{BertNormalizer, NFKC, Prepend, Replace, Sequence, Strip};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::metaspace::{Metaspace, PrependScheme};
use tokenizers::{AddedToken, ModelWrapper, NormalizerWrapper};

use super::PieceCache;
use crate::Tokenizer;

const TEXTS: u64 = 10_000;
/// So few that tables are replaced while other threads use them.
const FEW_SLOTS: usize = 2048;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "pijn", "op", "de", "Borst", "fever", "a", "38,5", "(AF).", "'s", "'", "ll", "-", "##", "7",
    "patiënt", "İ", "ΟΔΟΣ", "ß", "发烧", "ﬁ", "…", "½", "´", "¨", "ﷺ", "한", "\u{1112}", "\u{1161}",
    "ｶ", "\u{ff9e}", "🙂", "🇳", "👩\u{200d}", "कि", "koorts", "KOORTS", "hoest", "dry cough",
    "<s>", "</s>", "<mask>", "<unk>", "[MASK]", "[UNK]", "▁", "Ġ",
    // White space, and what some normalizer makes white space of.
    " ", "  ", "\t", "\n", "\r\n", "\u{b}", "\u{85}", "\u{a0}", "\u{2003}", "\u{2028}", "\u{3000}",
    "\u{180e}", "\u{200b}", "\u{200d}", "\u{200e}", "\u{feff}", "\u{fffd}",
    // What is deleted.
    "\0", "\u{1}", "\u{1c}", "\u{7f}", "\u{8f}", "\u{ad}", "\u{e000}",
    // What joins the character before it, or the one after it.
    "\u{301}", "\u{323}", "\u{344}", "\u{345}", "\u{93e}", "\u{fe0f}", "\u{600}", "\u{d4e}",
    "pneumonoultramicroscopicsilicovolcanoconiosis",
];

fn hostile_text(seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut text = String::new();
    for _ in 0..random.random_range(0..16) {
        match random.random_range(0..20) {
            0 => text.push(random.random_range('\0'..'\u{3100}')),
            1 => text.push(random.random_range(' '..='~')),
            2..8 => text.push(' '),
            _ => text.push_str(FRAGMENTS.choose(&mut random).unwrap()),
        }
    }
    text
}

fn load(id: &str) -> Tokenizer {
    Tokenizer::load(&hub_model(id)).unwrap()
}

/// The first text whose tokens differ with a cache.
fn counterexample(tokenizer: &Tokenizer) -> Option<String> {
    let cache = PieceCache::new(FEW_SLOTS);
    let whole = |text: &str| tokenizer.run_pipeline(text);
    let differs = |text: &String| cache.tokens(text, whole).unwrap() != whole(text).unwrap();
    (0..TEXTS).into_par_iter().map(hostile_text).find_first(differs)
}

#[track_caller]
fn assert_cached_and_same(tokenizer: &Tokenizer) {
    assert!(PieceCache::for_pipeline(&tokenizer.pipeline).is_some());
    assert_eq!(counterexample(tokenizer), None);
}

/// The counterexample shows that these texts do find what a cache would change.
#[track_caller]
fn assert_rightly_uncached(tokenizer: &Tokenizer) {
    assert!(PieceCache::for_pipeline(&tokenizer.pipeline).is_none());
    assert!(counterexample(tokenizer).is_some());
}

fn add_words(tokenizer: &mut Tokenizer) {
    let words = [
        AddedToken::from("koorts", false),
        AddedToken::from("hoest", false).normalized(false),
        AddedToken::from("Borst", false).single_word(true),
    ];
    tokenizer.pipeline.add_tokens(words).unwrap();
}

#[test]
fn word_pieces_are_the_same_from_the_cache() {
    let mut tokenizer = load("google-bert/bert-base-cased");
    assert_cached_and_same(&tokenizer);
    for clean_text in [false, true] {
        let uncased = BertNormalizer::new(clean_text, true, None, true);
        tokenizer.pipeline.with_normalizer(Some(uncased)).unwrap();
        assert_cached_and_same(&tokenizer);
    }
    add_words(&mut tokenizer);
    assert_cached_and_same(&tokenizer);
    tokenizer.pipeline.add_tokens([AddedToken::from("dry cough", false)]).unwrap();
    assert_rightly_uncached(&tokenizer);
}

#[test]
fn byte_pairs_are_the_same_from_the_cache() {
    let mut tokenizer = load("distilbert/distilroberta-base");
    assert_cached_and_same(&tokenizer);
    tokenizer.pipeline.with_pre_tokenizer(Some(ByteLevel::default().use_regex(false)));
    assert_rightly_uncached(&tokenizer);
    tokenizer.pipeline.with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(true)));
    assert_cached_and_same(&tokenizer);
    add_words(&mut tokenizer);
    assert_cached_and_same(&tokenizer);

    let usual = tokenizer.pipeline.get_model().clone();
    let ModelWrapper::BPE(mut random) = usual.clone() else { panic!("RoBERTa has byte pairs") };
    random.dropout = Some(0.1);
    tokenizer.pipeline.with_model(random);
    assert_rightly_uncached(&tokenizer);
    tokenizer.pipeline.with_model(usual);
    tokenizer.pipeline.add_tokens([AddedToken::from("fever", false).rstrip(true)]).unwrap();
    assert_rightly_uncached(&tokenizer);
}

#[test]
fn unigrams_are_the_same_from_the_cache() {
    let mut tokenizer = load("FacebookAI/xlm-roberta-base");
    assert_cached_and_same(&tokenizer);
    let map = tokenizer.pipeline.get_normalizer().unwrap().clone();
    let join = |content| Replace::new(ReplacePattern::Regex(" {2,}".into()), content).unwrap();
    let normalize = |tokenizer: &mut Tokenizer, steps: &[NormalizerWrapper]| {
        let steps = Sequence::new([std::slice::from_ref(&map), steps].concat());
        tokenizer.pipeline.with_normalizer(Some(steps)).unwrap();
    };
    for with_added_words in [false, true] {
        if with_added_words {
            add_words(&mut tokenizer);
        }
        for scheme in [PrependScheme::Always, PrependScheme::First, PrependScheme::Never] {
            tokenizer.pipeline.with_pre_tokenizer(Some(Metaspace::new('▁', scheme, true)));
            normalize(&mut tokenizer, &[join(" ").into()]);
            assert_cached_and_same(&tokenizer);
            normalize(&mut tokenizer, &[Strip::new(false, true).into(), join("▁").into()]);
            assert_cached_and_same(&tokenizer);
        }
    }
    normalize(&mut tokenizer, &[Strip::new(true, true).into()]);
    assert_rightly_uncached(&tokenizer);
    normalize(&mut tokenizer, &[NFKC.into(), Prepend::new("▁".into()).into()]);
    assert_rightly_uncached(&tokenizer);
}

#[test]
fn a_piece_is_tokenized_once_and_a_full_table_loses_no_token() {
    let tokenizer = load("google-bert/bert-base-cased");
    let (cache, bytes) = (PieceCache::new(FEW_SLOTS), std::cell::Cell::new(0));
    let counted = |text: &str| {
        bytes.set(bytes.get() + text.len());
        tokenizer.run_pipeline(text)
    };
    let numbers: String = (0..2 * FEW_SLOTS).map(|number| format!("{number} ")).collect();
    assert_eq!(cache.tokens(&numbers, counted).unwrap(), tokenizer.run_pipeline(&numbers).unwrap());
    bytes.set(0);
    cache.tokens(&" no fever".repeat(100), counted).unwrap();
    assert_eq!(bytes.get(), " no fever".len());
}
