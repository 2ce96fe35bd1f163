//! A task model in training: the device's share of a step, up to its gradient.

use std::collections::BTreeSet;

use tch::{Kind, Tensor};

use super::examples::{Example, PreparedStep};
use super::labels::TaskKind;
use super::losses::Loss;
use super::network::{Network, pooled};
use super::settings::Settings;
use super::task_model::TaskModel;
use crate::batch;
use crate::compute::download;
use crate::model::{Dropout, Gradients, Parameters, Rates};
use crate::training::stepping::Learn;

/// How many examples' logits validation holds at a time.
const EXAMPLES_AT_ONCE: usize = 4096;

pub struct Learner<'a> {
    network: &'a Network,
    /// The network's own weights, as autograd follows them.
    parameters: Parameters,
    gradients: Gradients,
    loss: Loss,
    dropout: Rates,
    seed: u64,
}

/// What a pass without gradient found in a long document. Both are `[labels]`.
struct Maxima {
    logits: Tensor,
    /// The window that has each of those.
    windows: Tensor,
}

impl<'a> Learner<'a> {
    pub fn new(model: &'a TaskModel, settings: &Settings) -> Self {
        let parameters = model.network.parameters.share();
        Self {
            network: &model.network,
            gradients: Gradients::track(&parameters),
            loss: Loss::new(model.kind(), settings, parameters.compute()),
            parameters,
            dropout: Rates::of(&model.config, settings.dropout),
            seed: settings.seed,
        }
    }

    /// The loss of all these examples as one batch, without dropout. NaN if there are none.
    pub fn validation_loss(&self, examples: &[Example]) -> f64 {
        let mut sum = 0.0;
        for examples in examples.chunks(EXAMPLES_AT_ONCE) {
            let windows: Vec<&[u32]> = examples.iter().flat_map(Example::window_slices).collect();
            let of_windows = self.network.logits(&windows);
            let mut rest = of_windows.as_slice();
            let of_document = |example: &Example| {
                pooled(rest.split_off(..example.windows.len()).expect("each window has logits"))
            };
            let logits: Vec<f32> = match self.network.kind {
                TaskKind::Entities => of_windows.concat(),
                _ => examples.iter().flat_map(of_document).collect(),
            };
            let logits = self.parameters.compute().upload(&logits);
            let logits = logits.view([-1, self.network.outputs as i64]);
            sum += self.loss.of_rows(&logits, examples.iter()).sum(None).double_value(&[]);
        }
        sum / self.loss.total_weight(examples.iter())
    }

    fn maxima(&self, document: &Example, batch_tokens: usize) -> Maxima {
        let (network, compute) = (self.network, self.parameters.compute());
        let windows: Vec<&[u32]> = document.window_slices().collect();
        let (mut logits, mut order) = (Vec::new(), Vec::new());
        for batch in batch::pack(&windows, batch_tokens) {
            logits.push(network.forward(&network.parameters, &batch, &mut Dropout::Off).1);
            order.extend(batch.sentences.iter().map(|placed| placed.sentence as i64));
        }
        let (logits, rows) = Tensor::cat(&logits, 0).max_dim(0, false);
        Maxima { logits, windows: compute.upload(&order).index_select(0, &rows) }
    }

    /// A maximum has a gradient only in the window that holds it. So each window stands for its
    /// document, with the maxima of the other windows as constants, and memory is that of one
    /// micro-batch however long a document is. Returns the sum of the documents' losses.
    fn add_long_documents(
        &mut self,
        PreparedStep { long, batch_tokens, .. }: &PreparedStep,
        total_weight: f64,
        dropout: &mut Dropout,
    ) -> Tensor {
        let compute = self.parameters.compute();
        let maxima: Vec<_> = long.iter().map(|long| self.maxima(long, *batch_tokens)).collect();
        let mut chosen = BTreeSet::new();
        for (document, maxima) in maxima.iter().enumerate() {
            // To ask a GPU which windows hold a maximum would be to wait for it.
            let windows: Vec<i64> = if compute.device.is_cuda() {
                (0..long[document].windows.len() as i64).collect()
            } else {
                download(&maxima.windows)
            };
            chosen.extend(windows.into_iter().map(|window| (document, window)));
        }
        let chosen = Vec::from_iter(chosen);
        let token_ids = |&(document, window): &(usize, i64)| -> &[u32] {
            &long[document].windows[window as usize]
        };
        let windows: Vec<&[u32]> = chosen.iter().map(token_ids).collect();

        let mut sum = compute.zeros(&[]);
        for batch in batch::pack_for_training(&windows, *batch_tokens, compute) {
            let (documents, windows): (Vec<usize>, Vec<i64>) =
                batch.sentences.iter().map(|placed| chosen[placed.sentence]).unzip();
            let stacked = |part: fn(&Maxima) -> &Tensor| {
                Tensor::stack(&Vec::from_iter(documents.iter().map(|&at| part(&maxima[at]))), 0)
            };
            // holds, logits: [windows, labels]
            let windows = compute.upload(&windows).unsqueeze(1);
            let holds = stacked(|maxima| &maxima.windows).eq_tensor(&windows);
            let (pass, logits) = self.network.forward(&self.parameters, &batch, dropout);
            let logits = logits.where_self(&holds, &stacked(|maxima| &maxima.logits));
            let losses = self.loss.of_rows(&logits, documents.iter().map(|&at| long[at]));
            // The shares of a document's windows add up to 1.
            sum += (losses.detach() * holds.mean_dim(1, false, Kind::Float)).sum(None);
            let objective = losses.sum(None) / total_weight;
            self.network.bert.backward(&self.parameters, &pass, &objective, &mut self.gradients);
        }
        sum
    }
}

impl<'a> Learn for Learner<'a> {
    type Prepared = PreparedStep<'a>;
    const LOSSES: &'static [&'static str] = &["loss"];

    /// Each micro-batch's sum is divided by the weight of the whole step, so the gradient is that
    /// of one batch.
    fn add_gradient(&mut self, prepared: &PreparedStep, step: u64) -> Tensor {
        let PreparedStep { short, long, micro_batches, .. } = prepared;
        let mut dropout =
            Dropout::for_step(self.dropout, self.parameters.compute(), self.seed, step);
        let total_weight = self.loss.total_weight(short.iter().chain(long).copied());
        let mut loss = self.add_long_documents(prepared, total_weight, &mut dropout) / total_weight;
        for batch in micro_batches {
            let (pass, logits) = self.network.forward(&self.parameters, batch, &mut dropout);
            let examples = batch.sentences.iter().map(|placed| short[placed.sentence]);
            let share = self.loss.of_rows(&logits, examples).sum(None) / total_weight;
            self.network.bert.backward(&self.parameters, &pass, &share, &mut self.gradients);
            loss += share.detach();
        }
        loss.view(1)
    }

    fn buffers(&mut self) -> (&mut Parameters, &mut Gradients) {
        (&mut self.parameters, &mut self.gradients)
    }
}
