//! The pipelines in which a space starts a new word, whatever stands before it.

use tokenizers::normalizers::Replace;
use tokenizers::normalizers::replace::ReplacePattern;
use tokenizers::{
    ModelWrapper, NormalizedString, Normalizer, NormalizerWrapper, PreTokenizerWrapper, Tokenizer,
};

/// Those of BERT, RoBERTa and XLM-R, unless they draw their tokens at random.
pub fn is_known_of(pipeline: &Tokenizer) -> bool {
    use PreTokenizerWrapper::{BertPreTokenizer, ByteLevel};
    let (normalizer, pre_tokenizer) = (pipeline.get_normalizer(), pipeline.get_pre_tokenizer());
    let is_known = match (pipeline.get_model(), pre_tokenizer) {
        (ModelWrapper::WordPiece(_), Some(BertPreTokenizer(_))) => {
            matches!(normalizer, None | Some(NormalizerWrapper::BertNormalizer(_)))
        }
        (ModelWrapper::BPE(model), Some(ByteLevel(bytes))) => {
            let is_usual = model.dropout.is_none_or(|rate| rate == 0.0) && !model.byte_fallback;
            is_usual && bytes.use_regex && normalizer.is_none()
        }
        (ModelWrapper::Unigram(model), Some(pre_tokenizer)) => {
            model.alpha.is_none()
                && is_metaspace(pre_tokenizer)
                && normalizer.is_none_or(is_of_sentencepiece)
        }
        _ => false,
    };
    is_known && added_tokens_stay_in_their_piece(pipeline)
}

/// The characters that no known pipeline deletes, or turns into spaces.
pub fn is_plain(character: char) -> bool {
    matches!(character, ' '..='~')
}

fn is_metaspace(pre_tokenizer: &PreTokenizerWrapper) -> bool {
    use PreTokenizerWrapper::{Metaspace, Sequence, WhitespaceSplit};
    match pre_tokenizer {
        Metaspace(metaspace) => metaspace.get_split(),
        Sequence(steps) => matches!(steps.as_ref(), [WhitespaceSplit(_), Metaspace(_)]),
        _ => false,
    }
}

/// The steps that transformers makes of a SentencePiece model.
fn is_of_sentencepiece(normalizer: &NormalizerWrapper) -> bool {
    match normalizer {
        NormalizerWrapper::Sequence(steps) => steps.as_ref().iter().all(is_of_sentencepiece),
        NormalizerWrapper::Precompiled(map) => {
            let plain: String = ('\0'..='\x7f').filter(|&c| is_plain(c)).collect();
            let mut normalized = NormalizedString::from(plain.as_str());
            map.normalize(&mut normalized).is_ok() && normalized.get() == plain
        }
        NormalizerWrapper::StripNormalizer(strip) => !strip.strip_left,
        NormalizerWrapper::Replace(replace) => joins_spaces(replace),
        _ => false,
    }
}

fn joins_spaces(replace: &Replace) -> bool {
    let joiner = |content| Replace::new(ReplacePattern::Regex(" {2,}".into()), content);
    [" ", "▁"].into_iter().filter_map(|content| joiner(content).ok()).any(|j| j == *replace)
}

/// Special tokens are never taken from a text, but the search for them can hide other tokens.
fn added_tokens_stay_in_their_piece(pipeline: &Tokenizer) -> bool {
    let vocabulary = pipeline.get_added_vocabulary();
    let tokens = vocabulary.get_added_tokens_decoder();
    let is_one_word = |id| {
        vocabulary.simple_id_to_token(id).is_some_and(|text| !text.contains(char::is_whitespace))
    };
    tokens.values().all(|token| token.special)
        || tokens.iter().all(|(&id, token)| {
            is_one_word(id) && (token.special || !(token.lstrip || token.rstrip))
        })
}
