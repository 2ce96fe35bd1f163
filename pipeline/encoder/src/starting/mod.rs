//! Starting models with a vocabulary of their own.
