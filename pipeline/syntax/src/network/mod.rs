//! The neural network: from words to their tags and to the scores of the parser's moves.

mod classifier;
mod embedding;
mod encoder;
mod maxout;
mod scorer;
mod tiles;

use anyhow::Result;

use crate::model::{Layers, Pipeline};
use crate::tokenizer::Word;
use classifier::Classifier;
use embedding::Embedding;
use encoder::Encoder;
use ontobert_math::Kernels;
use scorer::MoveScorer;
pub use scorer::SLOTS;
pub use tiles::{Buffers, Predictions};

/// A document and its words.
pub struct Tokenized<'a> {
    pub text: &'a str,
    pub words: Vec<Word>,
}

pub struct Network {
    embedding: Embedding,
    encoder: Encoder,
    /// Predicts universal parts of speech.
    morphologizer: Option<Classifier>,
    /// Predicts the language's own tags.
    tagger: Option<Classifier>,
    scorer: MoveScorer,
}

impl Network {
    pub fn read(
        kernels: Kernels,
        pipeline: &Pipeline,
        moves: usize,
        needs_fine_tags: bool,
    ) -> Result<Self> {
        let (input_layer, encoder) = Layers::read(&pipeline.tok2vec, |layers| {
            let input_layer = embedding::InputLayer::new(kernels, layers)?;
            let encoder = Encoder::new(kernels, layers, input_layer.width())?;
            Ok((input_layer, encoder))
        })?;
        let width = input_layer.width();
        let morphologizer = pipeline.morphologizer.as_deref();
        let tagger = pipeline.tagger.as_deref().filter(|_| needs_fine_tags);
        Ok(Self {
            embedding: Embedding::new(input_layer, &pipeline.folder.join("vocab"))?,
            encoder,
            morphologizer: morphologizer
                .map(|folder| Classifier::morphologizer(kernels, folder, width))
                .transpose()?,
            tagger: tagger.map(|folder| Classifier::tagger(kernels, folder, width)).transpose()?,
            scorer: Layers::read(&pipeline.parser, |layers| {
                MoveScorer::new(kernels, layers, width, moves)
            })?,
        })
    }
}
