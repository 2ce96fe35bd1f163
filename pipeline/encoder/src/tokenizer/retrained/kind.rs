//! How each kind of vocabulary spells a text, in which a leading space marks the start of a word.

use ontobert_vocabulary::byte_level;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{Model, ModelWrapper, PreTokenizerWrapper, Tokenizer};

pub enum Kind {
    /// The `prefix`, usually `##`, marks what does not start a word.
    WordPiece {
        prefix: String,
    },
    ByteLevel,
    /// The `space` is usually `▁`.
    Unigram {
        space: char,
    },
}

impl Kind {
    pub fn of(pipeline: &Tokenizer) -> Option<Self> {
        use PreTokenizerWrapper::{ByteLevel, Metaspace, Sequence};
        let steps = match pipeline.get_pre_tokenizer()? {
            Sequence(steps) => steps.as_ref(),
            step => std::slice::from_ref(step),
        };
        let is_byte_level = steps.iter().any(|step| matches!(step, ByteLevel(_)));
        let space = steps.iter().find_map(|step| match step {
            Metaspace(metaspace) => Some(metaspace.get_replacement()),
            _ => None,
        });
        match (pipeline.get_model(), is_byte_level, space) {
            (ModelWrapper::WordPiece(model), false, None) => {
                Some(Self::WordPiece { prefix: model.continuing_subword_prefix.clone() })
            }
            (ModelWrapper::BPE(model), true, None) => {
                let marks = [&model.continuing_subword_prefix, &model.end_of_word_suffix];
                marks.into_iter().flatten().all(String::is_empty).then_some(Self::ByteLevel)
            }
            (ModelWrapper::Unigram(_), false, Some(space)) => Some(Self::Unigram { space }),
            _ => None,
        }
    }

    pub fn spelling_of(&self, text: &str) -> String {
        match self {
            Self::WordPiece { prefix } => {
                text.strip_prefix(' ').map_or_else(|| format!("{prefix}{text}"), str::to_owned)
            }
            Self::ByteLevel => byte_level::spelling_of(text),
            Self::Unigram { space } => text.replace(' ', space.encode_utf8(&mut [0; 4])),
        }
    }

    /// `None` for a token that holds part of a character.
    pub fn text_of(&self, token: &str) -> Option<String> {
        match self {
            Self::WordPiece { prefix } => {
                Some(token.strip_prefix(prefix).map_or_else(|| format!(" {token}"), str::to_owned))
            }
            Self::ByteLevel => byte_level::text_of(token),
            Self::Unigram { space } => Some(token.replace(*space, " ")),
        }
    }

    /// The tokens of a word, or of the inside of one: only a text that starts a word gets a token
    /// that does.
    pub fn pieces(&self, model: &ModelWrapper, text: &str) -> Vec<u32> {
        match model {
            ModelWrapper::WordPiece(model) => self.longest_pieces(model, text),
            _ => pieces_of_spelling(model, &self.spelling_of(text)),
        }
    }

    /// WordPiece's own search takes every text for the start of a word, and gives up on all of it
    /// at one unknown character.
    fn longest_pieces(&self, model: &WordPiece, mut text: &str) -> Vec<u32> {
        let mut ids = Vec::new();
        while let Some(first) = text.trim_start_matches(' ').chars().next() {
            let shortest = text.len() - text.trim_start_matches(' ').len() + first.len_utf8();
            let mut ends = (shortest..=text.len()).rev().filter(|&end| text.is_char_boundary(end));
            let piece = |end| Some((model.token_to_id(&self.spelling_of(&text[..end]))?, end));
            let found = ends.find_map(piece);
            ids.extend(found.map(|(id, _)| id).or_else(|| model.token_to_id(&model.unk_token)));
            text = &text[found.map_or(shortest, |(_, end)| end)..];
        }
        ids
    }
}

pub fn pieces_of_spelling(model: &ModelWrapper, spelling: &str) -> Vec<u32> {
    model.tokenize(spelling).into_iter().flatten().map(|token| token.id).collect()
}
