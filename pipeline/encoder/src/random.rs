//! Every random choice is a function of the seed, its purpose and the step, so that a resumed run
//! needs no saved generator.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

#[derive(Clone, Copy)]
pub enum Purpose {
    NewWeights,
    Masking,
    ValidationMasking,
    Dropout,
    ExampleOrder,
}

pub fn generator(seed: u64, purpose: Purpose, step: u64) -> ChaCha8Rng {
    let key = [seed, purpose as u64, step, 0].map(u64::to_le_bytes);
    ChaCha8Rng::from_seed(bytemuck::cast(key))
}
