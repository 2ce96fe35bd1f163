//! Turns a document's trees into rows of `sentences`, whose ids are filled in later.

use std::ops::Range;

use ontobert::passages;
use ontobert_formats::conllu;
use ontobert_schemas::{CharMap, CharOffset, Document, Sentence, TokenIndex};
use ontobert_syntax::{Parsed, Token};

pub fn from_conllu(document: &Document, trees: &[conllu::Sentence]) -> Vec<Sentence> {
    let chars = CharMap::new(&document.text);
    let row = |tree: &conllu::Sentence| {
        let tokens = tree.tokens.iter().map(|token| Token {
            bytes: token.bytes.clone(),
            tag: &token.tag,
            head: token.head,
            label: &token.label,
        });
        sentence(document, &chars, &tokens.collect::<Vec<_>>())
    };
    trees.iter().filter_map(row).collect()
}

/// Leaves out spaCy's whitespace tokens. A word that hangs from one takes that token's head.
pub fn from_parser(document: &Document, parsed: &Parsed) -> Vec<Sentence> {
    let chars = CharMap::new(&document.text);
    let is_word =
        |token: usize| !document.text[parsed.tokens[token].bytes.clone()].trim().is_empty();
    let mut chunks = parsed.noun_chunks.iter().peekable();
    let row = |range: &Range<TokenIndex>| {
        let words: Vec<_> =
            (range.start.index()..range.end.index()).filter(|&t| is_word(t)).collect();
        let place = |token: usize| TokenIndex(words.partition_point(|&word| word < token) as u32);
        let head_of = |token: usize| {
            let up =
                |&token: &usize| Some(parsed.tokens[token].head.index()).filter(|&h| h != token);
            let mut ancestors = std::iter::successors(up(&token), up).take(parsed.tokens.len());
            let head = ancestors.find(|&ancestor| is_word(ancestor));
            head.filter(|head| words.binary_search(head).is_ok()).unwrap_or(token)
        };
        let tokens = words.iter().map(|&word| {
            let Token { ref bytes, tag, label, .. } = parsed.tokens[word];
            Token { bytes: bytes.clone(), tag, head: place(head_of(word)), label }
        });
        let mut sentence = sentence(document, &chars, &tokens.collect::<Vec<_>>())?;
        while let Some(chunk) = chunks.next_if(|chunk| chunk.start < range.end) {
            let (start, end) = (place(chunk.start.index()), place(chunk.end.index()));
            if start < end {
                sentence.chunk_starts.push(start);
                sentence.chunk_ends.push(end);
            }
        }
        Some(sentence)
    };
    parsed.sentences.iter().filter_map(row).collect()
}

pub fn from_lines(document: &Document) -> Vec<Sentence> {
    let lines = passages::lines(document).into_iter();
    lines.map(|line| without_tokens(document, line.chars.start, line.text)).collect()
}

/// The heads of `tokens` count from the first of them.
fn sentence(document: &Document, chars: &CharMap, tokens: &[Token]) -> Option<Sentence> {
    let bytes = tokens.first()?.bytes.start..tokens.last()?.bytes.end;
    let start = chars.char(bytes.start);
    let within = |byte| CharOffset(chars.char(byte).0 - start.0);
    Some(Sentence {
        token_starts: tokens.iter().map(|token| within(token.bytes.start)).collect(),
        token_ends: tokens.iter().map(|token| within(token.bytes.end)).collect(),
        tags: tokens.iter().map(|token| token.tag.into()).collect(),
        heads: tokens.iter().map(|token| token.head).collect(),
        labels: tokens.iter().map(|token| token.label.into()).collect(),
        ..without_tokens(document, start, document.text[bytes].to_owned())
    })
}

fn without_tokens(document: &Document, char_start: CharOffset, text: String) -> Sentence {
    Sentence {
        sentence_id: 0,
        document_key: document.document_key,
        document_id: document.document_id.clone(),
        role: document.role,
        char_start,
        text,
        token_starts: Vec::new(),
        token_ends: Vec::new(),
        tags: Vec::new(),
        heads: Vec::new(),
        labels: Vec::new(),
        chunk_starts: Vec::new(),
        chunk_ends: Vec::new(),
    }
}
