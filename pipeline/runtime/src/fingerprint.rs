//! Hashes that say whether an output is still what its inputs and settings would give.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    /// The fingerprint of a value's JSON form, which is the same on every machine.
    pub fn of(value: &impl Serialize) -> Self {
        let json = serde_json::to_vec(value).expect("fingerprinted values have string keys");
        Self::of_bytes([json.as_slice()])
    }

    pub fn of_bytes<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Xxh3::new();
        for piece in pieces {
            hasher.update(&(piece.len() as u64).to_le_bytes());
            hasher.update(piece);
        }
        Self::finish(&hasher)
    }

    pub(crate) fn finish(hasher: &Xxh3) -> Self {
        Self(format!("{:032x}", hasher.digest128()))
    }

    pub(crate) fn from_text(text: &str) -> Self {
        Self(text.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
