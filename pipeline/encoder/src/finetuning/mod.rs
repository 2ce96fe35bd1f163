//! Fine-tuning on labelled text, and the task models that it gives.
