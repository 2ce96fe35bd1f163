//! Where an ontology's terms lie.

use bumpalo_herd::{Herd, Member};

/// Owns the text that an [`Ontology`](super::Ontology) borrows. SNOMED CT has millions of terms,
/// which are too many to allocate and free one by one.
#[derive(Default)]
pub struct Texts(Herd);

impl Texts {
    /// Its `alloc_str` copies a text in. Each thread takes its own.
    pub(super) fn writer(&self) -> Member<'_> {
        self.0.get()
    }
}
