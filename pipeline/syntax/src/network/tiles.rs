//! Runs the network a tile at a time, as the parser reaches it.
//!
//! A document is cut into passages at fixed distances from its start. A tile is one long passage,
//! or several short ones that share their matrix products. Only a few tiles are held, so memory
//! does not grow with the document; one that the parser returns to much later is computed again.

use std::ops::Range;

use super::embedding::{EmbeddingBuffers, Request};
use super::encoder::EncoderBuffers;
use super::scorer::{SLOTS, ScorerBuffers};
use super::{Network, Tokenized};
use ontobert_math::{Lanes, zero};

/// Enough to hide the cost of fetching the weights, and few enough to stay in the cache.
const TILE_WORDS: usize = 256;
/// More than one step of the parser can need.
const HELD_TILES: usize = SLOTS + 4;

/// Memory that one thread uses again for each batch.
#[derive(Default)]
pub struct Buffers {
    rows: Vec<Lanes>,
    encodings: Vec<Lanes>,
    tag_scores: Vec<Lanes>,
    embedding: EmbeddingBuffers,
    encoder: EncoderBuffers,
    scorer: ScorerBuffers,
    held: Vec<HeldTile>,
}

#[derive(Default)]
struct HeldTile {
    /// Counted through the whole batch.
    words: Range<usize>,
    terms: Vec<Lanes>,
    last_use: u64,
}

struct Passage {
    document: usize,
    words: Range<usize>,
}

struct Tile {
    /// Counted through the whole batch.
    words: Range<usize>,
    passages: Vec<Passage>,
}

/// What the network says about a batch of documents, which are visited in order.
pub struct Predictions<'n, 'a> {
    network: &'n Network,
    documents: &'a [Tokenized<'a>],
    buffers: &'a mut Buffers,
    /// Where each document starts among the words of the batch, and where the last one ends.
    starts: Vec<usize>,
    tiles: Vec<Tile>,
    steps: u64,
    universal_tags: Vec<&'n str>,
    fine_tags: Vec<&'n str>,
}

impl<'n, 'a> Predictions<'n, 'a> {
    pub fn new(network: &'n Network, documents: &'a [Tokenized], buffers: &'a mut Buffers) -> Self {
        let mut starts = vec![0];
        let mut tiles: Vec<Tile> = Vec::new();
        let mut total = 0;
        for (document, Tokenized { words, .. }) in documents.iter().enumerate() {
            for start in (0..words.len()).step_by(TILE_WORDS) {
                let length = TILE_WORDS.min(words.len() - start);
                let passage = Passage { document, words: start..start + length };
                match tiles.last_mut() {
                    Some(tile) if tile.words.len() + length <= TILE_WORDS => {
                        tile.words.end += length;
                        tile.passages.push(passage);
                    }
                    _ => tiles.push(Tile { words: total..total + length, passages: vec![passage] }),
                }
                total += length;
            }
            starts.push(total);
        }
        buffers.held.iter_mut().for_each(|tile| tile.words = 0..0);
        let (universal_tags, fine_tags) = (vec![""; total], vec![""; total]);
        Self { network, documents, buffers, starts, tiles, steps: 0, universal_tags, fine_tags }
    }

    /// The scores of the parser's moves, given the word of `document` in each slot.
    pub fn move_scores(&mut self, document: usize, slots: [Option<usize>; SLOTS]) -> &[f32] {
        self.steps += 1;
        let start = self.starts[document];
        let places = slots.map(|word| word.map(|word| self.place_of(start + word, start)));
        let Buffers { held, scorer: buffers, .. } = &mut *self.buffers;
        let scorer = &self.network.scorer;
        let terms =
            places.map(|place| place.map(|(tile, row)| scorer.terms_of(&held[tile].terms, row)));
        scorer.score(terms, buffers)
    }

    /// The universal and the fine tags of a document that has been parsed; empty without a tagger.
    pub fn tags(&self, document: usize) -> (&[&'n str], &[&'n str]) {
        let words = self.starts[document]..self.starts[document + 1];
        (&self.universal_tags[words.clone()], &self.fine_tags[words])
    }

    /// The held tile and the row with a word's terms. No word before `needed_from` is needed again.
    fn place_of(&mut self, word: usize, needed_from: usize) -> (usize, usize) {
        let found = self.buffers.held.iter().position(|tile| tile.words.contains(&word));
        let place = found.unwrap_or_else(|| self.hold_tile_with(word, needed_from));
        let tile = &mut self.buffers.held[place];
        tile.last_use = self.steps;
        (place, word - tile.words.start)
    }

    #[cold]
    fn hold_tile_with(&mut self, word: usize, needed_from: usize) -> usize {
        let held = &mut self.buffers.held;
        // Reusing the first finished tile keeps the writes in the processor's cache.
        let finished = held.iter().position(|tile| tile.words.end <= needed_from);
        let oldest = (0..held.len()).min_by_key(|&place| held[place].last_use);
        let place = finished.or(oldest.filter(|_| held.len() == HELD_TILES)).unwrap_or_else(|| {
            held.push(HeldTile::default());
            held.len() - 1
        });
        let tile = self.tiles.partition_point(|tile| tile.words.end <= word);
        self.encode(tile);

        let Buffers { encodings, tag_scores, scorer, held, .. } = &mut *self.buffers;
        let words = self.tiles[tile].words.clone();
        for (classifier, tags) in [
            (&self.network.morphologizer, &mut self.universal_tags),
            (&self.network.tagger, &mut self.fine_tags),
        ] {
            if let Some(classifier) = classifier {
                classifier.classify(encodings, tag_scores, &mut tags[words.clone()]);
            }
        }
        self.network.scorer.compute_terms(encodings, &mut held[place].terms, scorer);
        held[place].words = words;
        place
    }

    /// Leaves the encodings of a tile's words in the buffers.
    fn encode(&mut self, tile: usize) {
        let Network { embedding, encoder, .. } = self.network;
        let Buffers { rows, encodings, .. } = self.buffers;
        let (lanes, reach) = (encoder.lanes(), encoder.reach());
        let passages = &self.tiles[tile].passages;

        let mut row_count = 0;
        let mut passage_rows = Vec::new();
        for Passage { words, .. } in passages {
            passage_rows.push(row_count..row_count + words.len());
            row_count += encoder.rows_for(words.len());
        }
        zero(rows, row_count * lanes);

        let requests = passages.iter().zip(&passage_rows).flat_map(|(passage, rows)| {
            let Tokenized { text, words } = &self.documents[passage.document];
            let Range { start, end } = passage.words;
            (start.saturating_sub(reach)..words.len().min(end + reach)).map(move |word| Request {
                text: &text[words[word].bytes.clone()],
                kind: words[word].kind,
                row: rows.start + reach + word - start,
            })
        });
        embedding.embed(requests, rows, &mut self.buffers.embedding);
        encoder.encode(&passage_rows, rows, &mut self.buffers.encoder);

        encodings.clear();
        for passage in passage_rows {
            encodings.extend_from_slice(&rows[passage.start * lanes..passage.end * lanes]);
        }
    }
}
