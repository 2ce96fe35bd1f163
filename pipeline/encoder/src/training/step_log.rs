//! What training reports.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StepLog {
    /// The number of steps done.
    pub step: u64,
    pub learning_rate: f64,
    /// The mean over masked tokens, and 0 if there were none. `None` if the term is off.
    pub mlm_loss: Option<f64>,
    /// The mean over spans, and 0 if there were none. `None` if the term is off.
    pub contrastive_loss: Option<f64>,
    /// Before clipping.
    pub gradient_norm: Option<f64>,
    pub validation_mlm_loss: Option<f64>,
    /// The tokens of this step's sentences, without padding.
    pub tokens: u64,
    /// The time that this step took, validation and checkpoints apart.
    pub seconds: f64,
}

impl StepLog {
    pub(super) const COLUMNS: usize = 8;

    /// NaN stands for `None`.
    pub(super) fn to_numbers(self) -> [f64; Self::COLUMNS] {
        let optional = [self.mlm_loss, self.contrastive_loss, self.gradient_norm];
        let [mlm, contrastive, norm] = optional.map(|value| value.unwrap_or(f64::NAN));
        let validation = self.validation_mlm_loss.unwrap_or(f64::NAN);
        let (step, tokens) = (self.step as f64, self.tokens as f64);
        [step, self.learning_rate, mlm, contrastive, norm, validation, tokens, self.seconds]
    }

    pub(super) fn from_numbers(numbers: [f64; Self::COLUMNS]) -> Self {
        let [step, learning_rate, mlm, contrastive, norm, validation, tokens, seconds] = numbers;
        let optional = |value: f64| (!value.is_nan()).then_some(value);
        Self {
            step: step as u64,
            learning_rate,
            mlm_loss: optional(mlm),
            contrastive_loss: optional(contrastive),
            gradient_norm: optional(norm),
            validation_mlm_loss: optional(validation),
            tokens: tokens as u64,
            seconds,
        }
    }
}
