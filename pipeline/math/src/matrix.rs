//! The matrix product, on weights that are packed once.

use std::array;

use crate::kernels::{InstructionSet, Kernels};
use crate::lanes::{LANES, Lanes, floats, floats_mut, lanes_for};

/// Rows that start `stride` elements apart.
pub struct Strided<T> {
    pub rows: T,
    pub stride: usize,
}

/// An affine layer. Each output is summed in the order of the inputs, whichever block it falls in,
/// so a row's result does not depend on the rows beside it.
pub struct Matrix {
    kernels: Kernels,
    inputs: usize,
    /// A panel holds the weights of 16 outputs: `[panels, inputs]`.
    panels: Vec<Lanes>,
    bias: Vec<Lanes>,
}

impl Matrix {
    /// Packs `weight(output, input)` and `bias(output)`.
    pub fn new(
        kernels: Kernels,
        [outputs, inputs]: [usize; 2],
        weight: impl Fn(usize, usize) -> f32,
        bias: impl Fn(usize) -> f32,
    ) -> Self {
        let mut matrix = Self {
            kernels,
            inputs,
            panels: vec![Lanes::ZERO; lanes_for(outputs) * inputs],
            bias: vec![Lanes::ZERO; lanes_for(outputs)],
        };
        for output in 0..outputs {
            floats_mut(&mut matrix.bias)[output] = bias(output);
            let panel = floats_mut(&mut matrix.panels[output / LANES * inputs..]);
            for input in 0..inputs {
                panel[input * LANES + output % LANES] = weight(output, input);
            }
        }
        matrix
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn output_lanes(&self) -> usize {
        self.bias.len()
    }

    /// Replaces `output` by the results for all rows of `input`, which lie back to back.
    pub fn apply(&self, input: &[Lanes], output: &mut Vec<Lanes>) {
        let input = Strided { rows: input, stride: lanes_for(self.inputs) };
        let count = input.rows.len() / input.stride;
        output.resize(count * self.output_lanes(), Lanes::ZERO);
        self.apply_strided(count, input, Strided { rows: output, stride: self.output_lanes() });
    }

    pub fn apply_strided(
        &self,
        count: usize,
        input: Strided<&[Lanes]>,
        output: Strided<&mut [Lanes]>,
    ) {
        let product = Product { matrix: self, count, input, output };
        // Each block shape fills the registers of its instruction set with sums.
        match self.kernels.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => product.compute::<8, 3, true>(),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => product.compute::<6, 1, true>(),
            InstructionSet::Portable if cfg!(target_arch = "aarch64") => {
                product.compute::<6, 1, true>()
            }
            InstructionSet::Portable => product.compute::<2, 1, false>(),
        }
    }
}

struct Product<'a> {
    matrix: &'a Matrix,
    count: usize,
    input: Strided<&'a [Lanes]>,
    output: Strided<&'a mut [Lanes]>,
}

impl Product<'_> {
    fn compute<const ROWS: usize, const PANELS: usize, const FUSED: bool>(mut self) {
        let mut panel = 0;
        if self.count == 1 {
            // A lone row needs a wider block to have enough independent sums in flight.
            panel = self.panels_from::<1, 6, FUSED>(panel);
        }
        panel = self.panels_from::<ROWS, PANELS, FUSED>(panel);
        self.panels_from::<ROWS, 1, FUSED>(panel);
    }

    /// Takes `PANELS` panels at a time, which stay in the cache while all rows pass. Returns the
    /// first panel that is left.
    fn panels_from<const ROWS: usize, const PANELS: usize, const FUSED: bool>(
        &mut self,
        mut panel: usize,
    ) -> usize {
        while panel + PANELS <= self.matrix.output_lanes() {
            let mut row = self.rows_from::<ROWS, PANELS, FUSED>(0, panel);
            if ROWS > 3 {
                row = self.rows_from::<3, PANELS, FUSED>(row, panel);
            }
            self.rows_from::<1, PANELS, FUSED>(row, panel);
            panel += PANELS;
        }
        panel
    }

    /// Takes `ROWS` rows at a time, and returns the first row that is left.
    fn rows_from<const ROWS: usize, const PANELS: usize, const FUSED: bool>(
        &mut self,
        mut row: usize,
        panel: usize,
    ) -> usize {
        while row + ROWS <= self.count {
            self.matrix.kernels.run(
                #[inline(always)]
                || self.block::<ROWS, PANELS, FUSED>(row, panel),
            );
            row += ROWS;
        }
        row
    }

    #[inline(always)]
    fn block<const ROWS: usize, const PANELS: usize, const FUSED: bool>(
        &mut self,
        row: usize,
        panel: usize,
    ) {
        let Matrix { inputs, ref panels, ref bias, .. } = *self.matrix;
        let mut rows: [&[f32]; ROWS] = [&[]; ROWS];
        for (r, slot) in rows.iter_mut().enumerate() {
            *slot = &floats(&self.input.rows[(row + r) * self.input.stride..])[..inputs];
        }
        let mut weights: [&[Lanes]; PANELS] = [&[]; PANELS];
        for (p, slot) in weights.iter_mut().enumerate() {
            *slot = &panels[(panel + p) * inputs..][..inputs];
        }
        let mut sums = [array::from_fn::<_, PANELS, _>(|p| bias[panel + p]); ROWS];
        for input in 0..inputs {
            for r in 0..ROWS {
                for p in 0..PANELS {
                    sums[r][p] = sums[r][p].add_product::<FUSED>(rows[r][input], weights[p][input]);
                }
            }
        }
        for (r, sums) in sums.iter().enumerate() {
            self.output.rows[(row + r) * self.output.stride + panel..][..PANELS]
                .copy_from_slice(sums);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::padded;

    /// Small whole numbers, whose sums are exact in any order.
    fn number(a: usize, b: usize) -> f32 {
        ((a * 31 + b * 17 + a * b) % 13) as f32 - 6.0
    }

    #[test]
    fn every_kernel_equals_the_plain_sum_at_every_remainder() {
        for kernels in Kernels::available() {
            for [outputs, inputs] in [[1, 1], [17, 40], [64, 96], [88, 64], [170, 5]] {
                let matrix = Matrix::new(kernels, [outputs, inputs], number, |o| o as f32);
                for count in 0..20 {
                    let rows: Vec<_> = (0..count * inputs).map(|i| number(i, 3)).collect();
                    let mut results = Vec::new();
                    matrix.apply(&padded(&rows, inputs), &mut results);
                    let expected = rows.chunks(inputs).flat_map(|row| {
                        (0..outputs).map(move |o| {
                            o as f32 + (0..inputs).map(|i| row[i] * number(o, i)).sum::<f32>()
                        })
                    });
                    let expected = padded(&expected.collect::<Vec<_>>(), outputs);
                    assert_eq!(floats(&results), floats(&expected), "{kernels}, {count} rows");
                }
            }
        }
    }
}
