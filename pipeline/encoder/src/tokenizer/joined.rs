//! Joins documents into full rows.
