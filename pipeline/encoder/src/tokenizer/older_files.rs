//! Builds the pipeline of a folder without `tokenizer.json`, as transformers converts it.

use std::path::Path;

use anyhow::{Result, bail};
use tokenizers::Tokenizer;
use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::processors::bert::BertProcessing;
use tokenizers::processors::roberta::RobertaProcessing;

use super::sentencepiece;
use super::settings::{CLS, SEP, Settings, UNKNOWN};
use crate::config::{Config, Family};
use crate::json_file::damaged;

pub fn load(folder: &Path, settings: &Settings) -> Result<Tokenizer> {
    let [word_pieces, vocabulary, merges, unigrams, _] =
        super::OLDER_FILES.map(|name| folder.join(name));
    // Other models number the pieces of the same file differently.
    let is_xlm_roberta = || Config::load(folder).is_ok_and(|c| c.family == Family::XlmRoberta);
    let (path, pipeline) = if word_pieces.exists() {
        (&word_pieces, word_piece(&word_pieces, settings.spelling(UNKNOWN, true)))
    } else if vocabulary.exists() && merges.exists() {
        (&vocabulary, byte_level_bpe(&vocabulary, &merges))
    } else if unigrams.exists() && is_xlm_roberta() {
        (&unigrams, sentencepiece::xlm_roberta(&unigrams))
    } else {
        bail!(
            "{}: no tokenizer.json, vocab.txt, or vocab.json with merges.txt. Put the model's \
             tokenizer there, as transformers' save_pretrained writes it.",
            folder.display()
        );
    };
    let mut pipeline = pipeline.map_err(|error| damaged(path, error))?;

    let (ids, tokens): (Vec<_>, Vec<_>) = settings.added_tokens(&pipeline)?.into_iter().unzip();
    pipeline.add_tokens(tokens.clone()).map_err(|error| damaged(path, error))?;
    if ids.iter().zip(&tokens).any(|(&id, token)| pipeline.token_to_id(&token.content) != Some(id))
    {
        return Err(damaged(path, "the ids of the added tokens do not continue this vocabulary"));
    }
    // Only readers of an export use the post-processor.
    let (sep, cls) = (settings.require(SEP, &pipeline)?, settings.require(CLS, &pipeline)?);
    if *path == word_pieces {
        pipeline.with_post_processor(Some(BertProcessing::new(sep, cls)));
    } else {
        pipeline
            .with_post_processor(Some(RobertaProcessing::new(sep, cls).add_prefix_space(false)));
    }
    Ok(pipeline)
}

fn word_piece(vocabulary: &Path, unknown: &str) -> tokenizers::Result<Tokenizer> {
    let model = WordPiece::from_file(&vocabulary.to_string_lossy()).unk_token(unknown.into());
    let mut pipeline = Tokenizer::new(model.build()?);
    pipeline
        .with_normalizer(Some(BertNormalizer::default()))?
        .with_pre_tokenizer(Some(BertPreTokenizer))
        .with_decoder(Some(tokenizers::decoders::wordpiece::WordPiece::default()));
    Ok(pipeline)
}

fn byte_level_bpe(vocabulary: &Path, merges: &Path) -> tokenizers::Result<Tokenizer> {
    let model = BPE::from_file(&vocabulary.to_string_lossy(), &merges.to_string_lossy());
    let mut pipeline = Tokenizer::new(model.build()?);
    pipeline
        .with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(false)))
        .with_decoder(Some(ByteLevel::default()));
    Ok(pipeline)
}
