//! XLM-R's `sentencepiece.bpe.model`, which despite its name is a Unigram model in protobuf.

use std::fs;
use std::path::Path;

use tokenizers::Tokenizer;
use tokenizers::models::unigram::Unigram;
use tokenizers::normalizers::Precompiled;
use tokenizers::pre_tokenizers::metaspace::Metaspace;
use tokenizers::pre_tokenizers::sequence::Sequence;
use tokenizers::pre_tokenizers::whitespace::WhitespaceSplit;

const MALFORMED: &str = "this is not a SentencePiece Unigram model";

// Field numbers in sentencepiece_model.proto.
const MODEL_PIECES: u64 = 1;
const MODEL_TRAINER: u64 = 2;
const MODEL_NORMALIZER: u64 = 3;
const PIECE_TEXT: u64 = 1;
const PIECE_SCORE: u64 = 2;
const TRAINER_MODEL_TYPE: u64 = 3;
const NORMALIZER_CHARACTER_MAP: u64 = 2;
const UNIGRAM: &[u8] = &[1];

pub fn xlm_roberta(path: &Path) -> tokenizers::Result<Tokenizer> {
    let file = fs::read(path)?;
    let model = Message::parse(&file).ok_or(MALFORMED)?;
    let inner = |message, field| Message::parse(model.first(message)?)?.first(field);
    if inner(MODEL_TRAINER, TRAINER_MODEL_TYPE).is_some_and(|kind| kind != UNIGRAM) {
        return Err(MALFORMED.into());
    }
    // fairseq put its own four special tokens in place of SentencePiece's three, and <mask> last.
    let special = |spelling: &str| Some((spelling.to_owned(), 0.0));
    let pieces = model.all(MODEL_PIECES).skip(3).map(piece);
    let vocabulary = ["<s>", "<pad>", "</s>", "<unk>"].map(special).into_iter().chain(pieces);
    let vocabulary = vocabulary.chain([special("<mask>")]).collect::<Option<_>>();

    let mut pipeline = Tokenizer::new(Unigram::from(vocabulary.ok_or(MALFORMED)?, Some(3), false)?);
    let character_map = inner(MODEL_NORMALIZER, NORMALIZER_CHARACTER_MAP).ok_or(MALFORMED)?;
    if !character_map.is_empty() {
        pipeline.with_normalizer(Some(Precompiled::from(character_map)?))?;
    }
    let words = Sequence::new(vec![WhitespaceSplit.into(), Metaspace::default().into()]);
    pipeline.with_pre_tokenizer(Some(words)).with_decoder(Some(Metaspace::default()));
    Ok(pipeline)
}

fn piece(bytes: &[u8]) -> Option<(String, f64)> {
    let piece = Message::parse(bytes)?;
    let score = f32::from_le_bytes(piece.first(PIECE_SCORE)?.try_into().ok()?);
    Some((String::from_utf8(piece.first(PIECE_TEXT)?.to_vec()).ok()?, score.into()))
}

/// The number and the bytes of each field of a protobuf message.
struct Message<'a>(Vec<(u64, &'a [u8])>);

impl<'a> Message<'a> {
    fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let key = varint(&mut bytes)?;
            let length = match key & 7 {
                0 => varint_length(bytes)?,
                1 => 8,
                2 => varint(&mut bytes)? as usize,
                5 => 4,
                _ => return None,
            };
            fields.push((key >> 3, bytes.split_off(..length)?));
        }
        Some(Self(fields))
    }

    fn all(&self, number: u64) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().filter(move |field| field.0 == number).map(|field| field.1)
    }

    fn first(&self, number: u64) -> Option<&'a [u8]> {
        self.all(number).next()
    }
}

fn varint_length(bytes: &[u8]) -> Option<usize> {
    bytes.iter().position(|&byte| byte < 0x80).map(|last| last + 1)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.split_off(..varint_length(bytes)?)?;
    Some(digits.iter().rev().fold(0, |sum, &byte| sum << 7 | u64::from(byte & 0x7f)))
}
