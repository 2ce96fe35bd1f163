//! A tokenizer of the same kind, with another vocabulary.

mod files;
mod kind;
mod splitter;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, anyhow, ensure};
use ontobert_vocabulary::{Words, byte_level, unigram, word_piece};
use rayon::prelude::*;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::models::unigram::Unigram;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{AddedToken, Model, ModelWrapper};

use super::Tokenizer;
use super::settings::{PAD, UNKNOWN};
use kind::Kind;
pub use splitter::Splitter;

/// Room for all bytes, or for ASCII in both forms, and a little more.
const SMALLEST_SIZE: usize = 300;
/// A base with more tokens is multilingual, and one corpus has no use for as many.
const LARGEST_KEPT_SIZE: usize = 64_000;
const USUAL_SIZE: usize = 32_000;

pub struct Retrained<'a> {
    base: &'a Tokenizer,
    splitter: Splitter,
    model: ModelWrapper,
    /// Spellings, by id.
    pub tokens: Vec<String>,
    /// Empty unless the kind is BPE.
    merges: Vec<(String, String)>,
}

impl<'a> Retrained<'a> {
    /// Learns at most `size` tokens, the base's special tokens included.
    pub fn learn(base: &'a Tokenizer, words: &Words, size: Option<usize>) -> Result<Self> {
        let (splitter, special) = (Splitter::new(base)?, base.special_spellings());
        let smallest = SMALLEST_SIZE + special.len();
        let size = size.unwrap_or(match base.pipeline.get_vocab_size(true) {
            size @ ..=LARGEST_KEPT_SIZE => size.max(smallest),
            _ => USUAL_SIZE,
        });
        ensure!(
            size >= smallest,
            "a vocabulary of {size} has no room for an alphabet. Set vocab.size to {smallest} or more."
        );
        let (kind, size) = (&splitter.kind, size - special.len());
        let (mut merges, mut scores) = (Vec::new(), BTreeMap::new());
        let ordinary = match kind {
            Kind::WordPiece { .. } => {
                let stands_alone = |character| splitter.stands_alone(character);
                let tokens = word_piece::learn(words, &splitter.alphabet()?, stands_alone, size);
                tokens.iter().map(|token| kind.spelling_of(token)).collect()
            }
            Kind::ByteLevel => {
                let vocabulary = byte_level::learn(words, size);
                merges = vocabulary.merges;
                vocabulary.tokens
            }
            Kind::Unigram { .. } => {
                let scored = unigram::learn(words, &splitter.alphabet()?, size);
                let tokens: Vec<_> =
                    scored.iter().map(|(text, _)| kind.spelling_of(text)).collect();
                scores.extend(tokens.iter().cloned().zip(scored.iter().map(|token| token.1)));
                tokens
            }
        };
        let tokens = number(&special, ordinary);
        let model = base.model_with(&tokens, &merges, &scores).map_err(|_| base.unusable())?;
        Ok(Self { base, splitter, model, tokens, merges })
    }

    /// How often each token occurs in these words.
    pub fn occurrences(&self, words: &Words) -> Vec<u64> {
        let kind = &self.splitter.kind;
        let zeros = || vec![0; self.tokens.len()];
        let counts = words.list.par_iter().with_min_len(4096).fold(zeros, |mut counts, word| {
            for id in kind.pieces(&self.model, &word.text) {
                counts[id as usize] += word.occurrences();
            }
            counts
        });
        counts.reduce(zeros, |a, b| a.into_iter().zip(b).map(|(a, b)| a + b).collect())
    }

    pub fn id_in_base(&self, token: &str) -> Option<u32> {
        self.base.pipeline.token_to_id(token)
    }

    /// The base's tokens that make up a token, of which there is at least one.
    pub fn pieces_in_base(&self, token: &str) -> Vec<u32> {
        if let Some(id) = self.id_in_base(token) {
            return vec![id];
        }
        let (base, kind) = (self.base, &self.splitter.kind);
        let model = base.pipeline.get_model();
        let pieces = match kind.text_of(token) {
            Some(text) => kind.pieces(model, &splitter::normalize_word(&base.pipeline, &text)),
            None => kind::pieces_of_spelling(model, token),
        };
        if pieces.is_empty() { vec![base.special.for_nothing()] } else { pieces }
    }

    /// The new id of the base's special token with this id.
    pub fn special_id(&self, id_in_base: u32) -> Option<u32> {
        self.model.token_to_id(self.base.special_spellings().get(&id_in_base)?)
    }

    pub fn pad_id(&self) -> Option<u32> {
        self.special_id(self.base.settings.require(PAD, &self.base.pipeline).ok()?.1)
    }

    fn added_tokens(&self) -> Vec<AddedToken> {
        let mut added = self.base.pipeline.get_added_tokens_decoder();
        let token = |(id, spelling)| added.remove(&id).unwrap_or(AddedToken::from(spelling, true));
        self.base.special_spellings().into_iter().map(token).collect()
    }
}

impl Tokenizer {
    /// The tokens that every vocabulary of this kind needs, by id.
    fn special_spellings(&self) -> BTreeMap<u32, String> {
        let spelled = |&id: &u32| Some((id, self.pipeline.id_to_token(id)?));
        self.special.ids().iter().filter_map(spelled).collect()
    }

    fn model_with(
        &self,
        tokens: &[String],
        merges: &[(String, String)],
        scores: &BTreeMap<String, f64>,
    ) -> tokenizers::Result<ModelWrapper> {
        let ids = || tokens.iter().cloned().zip(0..).collect::<Vocab>();
        let unknown = || self.settings.require(UNKNOWN, &self.pipeline).map(|token| token.0);
        Ok(match self.pipeline.get_model() {
            ModelWrapper::WordPiece(base) => WordPiece::builder()
                .vocab(ids())
                .unk_token(unknown()?)
                .continuing_subword_prefix(base.continuing_subword_prefix.clone())
                .max_input_chars_per_word(base.max_input_chars_per_word)
                .build()?
                .into(),
            ModelWrapper::Unigram(_) => {
                let unknown = unknown()?;
                let scored = |t: &String| (t.clone(), scores.get(t).copied().unwrap_or_default());
                let unknown = tokens.iter().position(|token| *token == unknown);
                Unigram::from(tokens.iter().map(scored).collect(), unknown, false)?.into()
            }
            _ => BPE::builder().vocab_and_merges(ids(), merges.to_vec()).build()?.into(),
        })
    }

    /// The cause is left out, because it may quote the text.
    fn unusable(&self) -> anyhow::Error {
        anyhow!(
            "{}: this tokenizer cannot take a new vocabulary. Check that it has the unknown token.",
            self.folder.display()
        )
    }
}

/// Puts the tokens in the order of their ids. A special token keeps its id if the vocabulary
/// reaches that far: RoBERTa's positions depend on one, and transformers takes others for granted.
fn number(special: &BTreeMap<u32, String>, mut ordinary: Vec<String>) -> Vec<String> {
    let mut seen: HashSet<String> = special.values().cloned().collect();
    ordinary.retain(|token| seen.insert(token.clone()));
    let size = seen.len() as u32;
    let mut others = special.range(size..).map(|(_, token)| token.clone()).chain(ordinary);
    (0..size).filter_map(|id| special.get(&id).cloned().or_else(|| others.next())).collect()
}
