//! RoBERTa's kind: merges of bytes. A token may be part of a character, so tokens are not plain
//! text here: they are spelled as in `vocab.json`, with a printable character for each byte.

use crate::counts::Words;
use crate::merges;

/// GPT-2's table. A printable byte stands for itself, and the others are numbered from 256.
const CHARACTERS: [char; 256] = {
    let (mut characters, mut byte, mut next) = (['\0'; 256], 0, 256);
    while byte < 256 {
        let is_printable = matches!(byte, 0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff);
        characters[byte as usize] = char::from_u32(if is_printable { byte } else { next }).unwrap();
        next += !is_printable as u32;
        byte += 1;
    }
    characters
};

pub struct Vocabulary {
    pub tokens: Vec<String>,
    pub merges: Vec<(String, String)>,
}

/// All 256 bytes, and merges up to `size` tokens.
pub fn learn(words: &Words, size: usize) -> Vocabulary {
    let bytes = |word: &str| Some(word.bytes().map(u32::from).collect());
    let merged = merges::learn(words, CHARACTERS.map(String::from).into(), size, bytes);
    let token = |index: u32| merged.tokens[index as usize].clone();
    let merges = merged.merges.iter().map(|&(left, right)| (token(left), token(right))).collect();
    Vocabulary { tokens: merged.tokens, merges }
}

pub fn spelling_of(text: &str) -> String {
    text.bytes().map(|byte| CHARACTERS[usize::from(byte)]).collect()
}

/// `None` unless the spelling is that of whole characters.
pub fn text_of(spelling: &str) -> Option<String> {
    let byte = |character: char| {
        let moved = || CHARACTERS.iter().position(|&c| c == character).map(|byte| byte as u8);
        u8::try_from(character).ok().or_else(moved)
    };
    String::from_utf8(spelling.chars().map(byte).collect::<Option<_>>()?).ok()
}
