//! Vectors on the host.

/// Rows of `width` values each, one after another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Embeddings {
    pub width: usize,
    pub values: Vec<f32>,
}

impl Embeddings {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width.max(1))
    }

    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows().len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}
