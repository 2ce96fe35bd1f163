//! Cuts text into the words that a new vocabulary will be asked for.

use anyhow::{Context, Result, anyhow};
use compact_str::{CompactString, format_compact};
use tokenizers::normalizers::{NFC, NFKC, Sequence};
use tokenizers::{
    NormalizedString, Normalizer, NormalizerWrapper, OffsetReferential, OffsetType,
    PreTokenizedString, PreTokenizer, PreTokenizerWrapper,
};

use super::kind::Kind;
use crate::tokenizer::{Tokenizer, pieces};

pub struct Splitter {
    pub(super) kind: Kind,
    /// The base's, but it keeps accents.
    pub(super) normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: PreTokenizerWrapper,
    pieces_are_independent: bool,
    keeps_plain_words: bool,
}

impl Splitter {
    pub fn new(base: &Tokenizer) -> Result<Self> {
        let pipeline = &base.pipeline;
        let (kind, pre_tokenizer) =
            Kind::of(pipeline).zip(pipeline.get_pre_tokenizer().cloned()).with_context(|| {
                format!(
                    "{}: a new vocabulary needs a WordPiece, byte-level BPE or Unigram tokenizer, \
                     and this is none of them. Choose another base, or keep its vocabulary.",
                    base.folder.display()
                )
            })?;
        let normalizer = pipeline.get_normalizer().map(keeping_accents);
        let pieces_are_independent = base.cache.is_some();
        let mut splitter = Self {
            kind,
            normalizer,
            pre_tokenizer,
            pieces_are_independent,
            keeps_plain_words: false,
        };
        let trial = " abcdefghijklmnopqrstuvwxyz";
        splitter.keeps_plain_words = pieces_are_independent && splitter.words(trial)? == [trial];
        Ok(splitter)
    }

    /// Whether a piece is known to be one word as it stands. Most are: a space and small letters.
    pub fn is_word(&self, piece: &str) -> bool {
        let is_plain =
            |rest: &str| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_lowercase());
        self.keeps_plain_words && piece.strip_prefix(' ').is_some_and(is_plain)
    }

    /// Stretches of a text that can be split one by one: from space to space, where that is valid.
    pub fn pieces<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let cuts = pieces::cuts(if self.pieces_are_independent { text } else { "" });
        cuts.chain([text.len()])
            .scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
    }

    /// The words as plain text, with a space before those that the vocabulary marks as a start.
    pub fn words(&self, text: &str) -> Result<Vec<CompactString>> {
        let split = || -> tokenizers::Result<PreTokenizedString> {
            let mut words = PreTokenizedString::from(text);
            if let Some(normalizer) = &self.normalizer {
                words.normalize(|text| normalizer.normalize(text))?;
            }
            self.pre_tokenizer.pre_tokenize(&mut words)?;
            Ok(words)
        };
        // The cause is left out, because it may quote the text.
        let words = split().map_err(|_| {
            anyhow!("the base's tokenizer fails on a text. Check its tokenizer.json.")
        })?;
        let words = words.get_splits(OffsetReferential::Normalized, OffsetType::None).into_iter();
        let plain = |(word, ..): (&str, _, _)| match self.kind {
            Kind::WordPiece { .. } => Some(format_compact!(" {word}")),
            _ => self.kind.text_of(word).map(CompactString::from),
        };
        Ok(words.filter_map(plain).collect())
    }

    /// The common characters, as they come out of the normaliser.
    pub(super) fn alphabet(&self) -> Result<Vec<char>> {
        let text: String =
            ontobert_vocabulary::common_characters().flat_map(|c| [c, ' ']).collect();
        Ok(self.words(&text)?.iter().flat_map(|word| word.chars()).collect())
    }

    /// Whether a character never continues a word.
    pub(super) fn stands_alone(&self, character: char) -> bool {
        let is_cut = |text: String| self.words(&text).is_ok_and(|words| words.len() > 1);
        is_cut(format!("a{character}")) && is_cut(format!("{character}{character}"))
    }
}

/// Swedish `får` and `far` are two words, as are many others that an uncased BERT makes one.
fn keeping_accents(normalizer: &NormalizerWrapper) -> NormalizerWrapper {
    use NormalizerWrapper as Step;
    match normalizer {
        &Step::BertNormalizer(mut bert) => {
            bert.strip_accents = Some(false);
            bert.into()
        }
        Step::StripAccents(_) => Sequence::new(Vec::new()).into(),
        Step::Sequence(steps) => {
            let strips = steps.as_ref().iter().any(|step| matches!(step, Step::StripAccents(_)));
            // Letters were taken apart only to lose their accents.
            let keep = |step: &Step| match step {
                Step::NFD(_) if strips => NFC.into(),
                Step::NFKD(_) if strips => NFKC.into(),
                _ => keeping_accents(step),
            };
            Sequence::new(steps.as_ref().iter().map(keep).collect()).into()
        }
        _ => normalizer.clone(),
    }
}

/// A word or part of one as this pipeline would see it, with its leading space if it has one.
pub fn normalize_word(pipeline: &tokenizers::Tokenizer, word: &str) -> String {
    let Some(normalizer) = pipeline.get_normalizer() else { return word.to_owned() };
    let (space, text) = word.split_at(usize::from(word.starts_with(' ')));
    let mut normalized = NormalizedString::from(text);
    match normalizer.normalize(&mut normalized) {
        // BERT puts spaces around Chinese characters.
        Ok(()) => format!("{space}{}", normalized.get().trim_matches(' ')),
        Err(_) => word.to_owned(),
    }
}
