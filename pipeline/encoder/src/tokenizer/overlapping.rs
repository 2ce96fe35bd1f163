//! Overlapping windows over a document of any length.
