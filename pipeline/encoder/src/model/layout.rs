//! Which parameters a model has, and where each lies in a flat buffer.

use std::ops::Range;

use tch::Tensor;

/// Parameters start at multiples of this many elements, as vector loads and GPU kernels want.
const ALIGNMENT: u64 = 64;

#[derive(Clone, Copy, Debug)]
pub struct ParameterId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A linear layer's weight, used in the precision of matrix products.
    Matrix,
    /// A linear layer's bias, used in that precision too.
    Bias,
    /// Embeddings, which are looked up in f32.
    Table,
    NormScale,
    NormShift,
}

/// What the optimiser does with a parameter. A buffer holds the groups in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Decayed,
    Undecayed,
    Frozen,
}

#[derive(Clone)]
pub struct Parameter {
    /// The tensors of a model file that this one stacks: three for query, key and value, else one.
    pub names: Vec<String>,
    /// The shape of each of them.
    pub shape: Vec<i64>,
    pub role: Role,
    pub group: Group,
    /// The model file does not have it, so it starts at random.
    pub is_new: bool,
    /// 0 for the embeddings, and one more for each layer and for the heads.
    pub level: i32,
}

#[derive(Default)]
pub struct Layout {
    pub(super) parameters: Vec<Parameter>,
    /// The seed and standard deviation of new weights.
    pub(super) initialiser: (u64, f64),
    level: i32,
}

impl Parameter {
    fn length(&self) -> i64 {
        self.names.len() as i64 * self.shape.iter().product::<i64>()
    }

    /// Its values in a buffer, with the named tensors stacked along the first dimension.
    pub fn view(&self, buffer: &Tensor, offset: i64) -> Tensor {
        let stacked = [&[-1], &self.shape[1..]].concat();
        buffer.narrow(0, offset, self.length()).view(stacked.as_slice())
    }
}

impl Layout {
    pub fn declare(&mut self, names: Vec<String>, shape: &[i64], role: Role) -> ParameterId {
        let decays = matches!(role, Role::Matrix | Role::Table);
        let group = if decays { Group::Decayed } else { Group::Undecayed };
        let (shape, level) = (shape.into(), self.level);
        self.parameters.push(Parameter { names, shape, role, group, is_new: false, level });
        ParameterId(self.parameters.len() - 1)
    }

    /// What is declared from now on lies above what was declared so far.
    pub(super) fn next_level(&mut self) {
        self.level += 1;
    }

    /// Keeps training away from the parameters whose names start with `prefix`.
    pub fn freeze(&mut self, prefix: &str) {
        self.under(prefix).for_each(|parameter| parameter.group = Group::Frozen);
    }

    /// Starts the parameters whose names start with `prefix` anew, as transformers would.
    pub fn initialise(&mut self, prefix: &str, seed: u64, deviation: f64) {
        self.under(prefix).for_each(|parameter| parameter.is_new = true);
        self.initialiser = (seed, deviation);
    }

    fn under(&mut self, prefix: &str) -> impl Iterator<Item = &mut Parameter> {
        self.parameters.iter_mut().filter(move |parameter| parameter.names[0].starts_with(prefix))
    }

    /// The offset of each parameter, and the extent of each group in the order of [`Group`].
    pub(super) fn arrange(&self) -> (Vec<i64>, [Range<i64>; 3]) {
        let mut offsets = vec![0; self.parameters.len()];
        let mut end = 0;
        let extents = [Group::Decayed, Group::Undecayed, Group::Frozen].map(|group| {
            let start = end;
            for (offset, parameter) in offsets.iter_mut().zip(&self.parameters) {
                if parameter.group == group {
                    *offset = end;
                    end += (parameter.length() as u64).next_multiple_of(ALIGNMENT) as i64;
                }
            }
            start..end
        });
        (offsets, extents)
    }
}
