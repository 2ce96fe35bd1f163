//! Attention in training on a CPU. With dropout libtorch has no fused kernel there, and would make
//! several passes over `rows × heads × row_length²` weights, also between different sentences.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use ontobert_math::{Attention, Head, Kernels, Projection};
use tch::{Device, Kind, Tensor};

use crate::batch::Batch;
use crate::libtorch::{Bf16, Float, on_each_thread, values, values_mut, with_gradient};

struct Sentence {
    slots: Range<usize>,
    /// The tokens whose context is needed.
    queries: Vec<usize>,
}

/// One layer's attention for one batch.
pub struct HostAttention {
    sentences: Vec<Sentence>,
    heads: usize,
    dropout: f32,
    seed: u32,
}

/// Where a head of a sentence lies in the projections and in the context.
#[derive(Clone, Copy)]
struct Place {
    first_slot: usize,
    hidden: usize,
    first_column: usize,
}

impl Place {
    fn projected(self, projection: Projection, token: usize) -> usize {
        (3 * (self.first_slot + token) + projection as usize) * self.hidden + self.first_column
    }

    fn context(self, token: usize) -> usize {
        (self.first_slot + token) * self.hidden + self.first_column
    }
}

impl HostAttention {
    /// Only the `wanted` slots get a context, or with `None` those of all sentences.
    pub fn new(batch: &Batch, wanted: Option<&[i64]>, heads: i64, dropout: f64, seed: u32) -> Self {
        let mut is_wanted = vec![wanted.is_none(); batch.token_ids.len()];
        wanted.into_iter().flatten().for_each(|&slot| is_wanted[slot as usize] = true);
        let sentences = batch.sentences.iter().map(|placed| Sentence {
            slots: placed.first_slot..placed.first_slot + placed.length,
            queries: (0..placed.length).filter(|at| is_wanted[placed.first_slot + at]).collect(),
        });
        let sentences = sentences.filter(|sentence| !sentence.queries.is_empty()).collect();
        Self { sentences, heads: heads as usize, dropout: dropout as f32, seed }
    }

    // projected: [slots, 3 × hidden] → [slots, hidden], which is 0 in the other slots
    pub fn apply(self, projected: &Tensor) -> Tensor {
        match projected.kind() {
            Kind::Float => self.apply_in::<f32>(projected),
            _ => self.apply_in::<Bf16>(projected),
        }
    }

    fn apply_in<T: Float>(self, projected: &Tensor) -> Tensor {
        let (input, shape) = (projected.detach().contiguous(), projected.size());
        let hidden = shape[1] as usize / 3;
        let mut context = Tensor::zeros([shape[0], hidden as i64], (T::KIND, Device::Cpu));
        // SAFETY: the projections are never changed in place, and the context is new.
        unsafe { self.forward::<T>(hidden, values(&input), values_mut(&mut context)) };
        with_gradient(projected, &context, move |of_context, of_input| {
            // SAFETY: as above; autograd waits for this call, and made `of_input` for it.
            unsafe {
                self.backward::<T>(
                    hidden,
                    values(&input),
                    values(of_context),
                    values_mut(of_input),
                );
            }
        })
    }

    fn forward<T: Float>(&self, hidden: usize, projected: &[T], context: &mut [T]) {
        let context = Mutex::new(context);
        self.for_each_head(hidden, |attention, head, place| {
            let results = attention.forward(head, |projection, token, vector| {
                read(&projected[place.projected(projection, token)..], vector);
            });
            let mut context = context.lock().expect("no thread panics");
            for (&token, vector) in head.queries.iter().zip(results) {
                write(&mut context[place.context(token)..], vector);
            }
        });
    }

    fn backward<T: Float>(
        &self,
        hidden: usize,
        projected: &[T],
        of_context: &[T],
        result: &mut [T],
    ) {
        let result = Mutex::new(result);
        self.for_each_head(hidden, |attention, head, place| {
            let gradients = attention.backward(
                head,
                |projection, token, vector| {
                    read(&projected[place.projected(projection, token)..], vector)
                },
                |token, vector| read(&of_context[place.context(token)..], vector),
            );
            let mut result = result.lock().expect("no thread panics");
            for (projection, token, vector) in gradients {
                write(&mut result[place.projected(projection, token)..], vector);
            }
        });
    }

    /// A head's result does not depend on the thread that takes it.
    fn for_each_head(&self, hidden: usize, work: impl Fn(&mut Attention, &Head, Place) + Sync) {
        let (next, width) = (AtomicUsize::new(0), hidden / self.heads);
        on_each_thread(&|| {
            let mut attention = Attention::new(Kernels::best(), width);
            loop {
                let number = next.fetch_add(1, Ordering::Relaxed);
                let Some(Sentence { slots, queries }) = self.sentences.get(number / self.heads)
                else {
                    break;
                };
                let seed = self.seed.wrapping_add(number as u32);
                let head = Head { tokens: slots.len(), queries, dropout: self.dropout, seed };
                let first_column = number % self.heads * width;
                work(
                    &mut attention,
                    &head,
                    Place { first_slot: slots.start, hidden, first_column },
                );
            }
        });
    }
}

fn read<T: Float>(source: &[T], vector: &mut [f32]) {
    vector.iter_mut().zip(source).for_each(|(value, source)| *value = source.to_f32());
}

fn write<T: Float>(destination: &mut [T], vector: &[f32]) {
    destination.iter_mut().zip(vector).for_each(|(place, &value)| *place = T::from_f32(value));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batch;

    #[test]
    fn it_equals_libtorchs_attention_within_each_sentence() {
        let sentences = [&[1; 45][..], &[1; 3], &[1; 20]];
        let batch = batch::pack(&sentences, 1000).next().unwrap();
        let (slots, options) = (batch.token_ids.len() as i64, (Kind::Float, Device::Cpu));
        let projected = Tensor::randn([slots, 3 * 2 * 20], options).set_requires_grad(true);
        let wanted: Vec<i64> =
            (0..slots).filter(|&slot| slot % 7 != 0 && batch.owners[slot as usize] >= 0).collect();
        let direction = Tensor::randn([wanted.len() as i64, 40], options);
        let with_its_gradient = |context: Tensor| {
            let context = context.index_select(0, &Tensor::from_slice(&wanted));
            let loss = (&context * &direction).sum(None);
            [context, Tensor::run_backward(&[loss], &[&projected], false, false).remove(0)]
        };
        let parts = projected.view([slots, 3, 2, 20]).permute([1, 2, 0, 3]);
        let owners = Tensor::from_slice(&batch.owners);
        let scores = parts.get(0).matmul(&parts.get(1).transpose(1, 2)) / 20_f64.sqrt();
        let scores = scores.masked_fill(&owners.ne_tensor(&owners.unsqueeze(1)), f64::NEG_INFINITY);
        let context = scores.softmax(2, None).matmul(&parts.get(2));
        let expected = with_its_gradient(context.transpose(0, 1).reshape([slots, 40]));
        for (kind, tolerance) in [(Kind::Float, 1e-5), (Kind::BFloat16, 0.05)] {
            let attention = HostAttention::new(&batch, Some(&wanted), 2, 0.0, 0);
            let ours = attention.apply(&projected.to_kind(kind)).to_kind(Kind::Float);
            for (ours, expected) in with_its_gradient(ours).iter().zip(&expected) {
                assert!(ours.allclose(expected, tolerance, tolerance, false), "{kind:?}");
            }
        }
    }
}
