//! A model's weights and their gradient, each in one flat buffer.

use std::ops::{Deref, Index, Range};

use anyhow::Result;
use rand::Rng;
use tch::{Kind, Tensor};

use super::layout::{Group, Layout, Parameter, ParameterId, Role};
use crate::compute::Compute;
use crate::random::{self, Purpose};
use crate::weights::WeightFile;

pub struct Parameters {
    compute: Compute,
    parameters: Vec<Parameter>,
    offsets: Vec<i64>,
    extents: [Range<i64>; 3],
    /// The weights in f32, which the optimiser updates.
    pub master: Tensor,
    /// The weights in the precision of matrix products: a rounded copy, or `master` itself.
    working: Tensor,
    /// For each parameter, the view that the forward pass uses.
    views: Vec<Tensor>,
}

impl Parameters {
    /// Fails, before it allocates anything, if the file lacks a tensor or has it in another shape.
    pub fn load(layout: Layout, file: &WeightFile, compute: Compute) -> Result<Self> {
        let (offsets, extents) = layout.arrange();
        let Layout { parameters, initialiser: (seed, deviation), .. } = layout;
        for parameter in parameters.iter().filter(|parameter| !parameter.is_new) {
            parameter.names.iter().try_for_each(|name| file.check(name, &parameter.shape))?;
        }
        let master = compute.zeros(&[extents[Group::Frozen as usize].end]);
        let mut generator = random::generator(seed, Purpose::NewWeights, 0);
        for (parameter, &offset) in parameters.iter().zip(&offsets) {
            for (name, mut part) in named_parts(parameter, &master, offset) {
                if parameter.is_new {
                    part.copy_(&initial_values(parameter, deviation, &mut generator));
                } else {
                    file.read_into(name, &mut part)?;
                }
            }
        }
        let working = master.to_kind(compute.kind);
        let view = |(parameter, &offset): (&Parameter, _)| {
            let in_products = matches!(parameter.role, Role::Matrix | Role::Bias);
            parameter.view(if in_products { &working } else { &master }, offset).detach()
        };
        let views = parameters.iter().zip(&offsets).map(view).collect();
        Ok(Self { compute, parameters, offsets, extents, master, working, views })
    }

    pub fn compute(&self) -> Compute {
        self.compute
    }

    /// The same weights, which autograd can follow without following these.
    pub fn share(&self) -> Self {
        Self {
            compute: self.compute,
            parameters: self.parameters.clone(),
            offsets: self.offsets.clone(),
            extents: self.extents.clone(),
            master: self.master.shallow_clone(),
            working: self.working.shallow_clone(),
            views: self.views.iter().map(Tensor::detach).collect(),
        }
    }

    /// Where each parameter of a group lies in a buffer, without gaps, and how many levels it is
    /// below the top.
    pub fn depths(&self, group: Group) -> Vec<(Range<i64>, i32)> {
        let top = self.parameters.iter().map(|parameter| parameter.level).max().unwrap_or(0);
        let placed = self.parameters.iter().zip(self.offsets.iter().copied());
        let members = placed.filter(|(parameter, _)| parameter.group == group);
        let starts = members.clone().map(|(_, start)| start);
        let ends = starts.skip(1).chain([self.extents[group as usize].end]);
        members.zip(ends).map(|((member, start), end)| (start..end, top - member.level)).collect()
    }

    /// A parameter in f32, outside autograd.
    pub fn exact(&self, id: ParameterId) -> Tensor {
        self.view_of(id, &self.master)
    }

    /// A parameter in the precision of matrix products, outside autograd.
    pub fn rounded(&self, id: ParameterId) -> Tensor {
        self.view_of(id, &self.working)
    }

    fn view_of(&self, id: ParameterId, buffer: &Tensor) -> Tensor {
        self.parameters[id.0].view(buffer, self.offsets[id.0])
    }

    /// Brings the working copy up to date after a change to this part of `master`.
    pub fn refresh(&self, part: Range<i64>) {
        if self.compute.kind != Kind::Float {
            let of = |buffer: &Tensor| buffer.slice(0, part.start, part.end, 1);
            of(&self.working).copy_(&of(&self.master));
        }
    }

    /// Goes back to an earlier copy of `master`.
    pub fn restore(&self, weights: &Tensor) {
        self.master.shallow_clone().copy_(weights);
        self.refresh(0..weights.size()[0]);
    }

    /// Views of a buffer that is laid out as the weights are, by their names in a model file.
    pub fn by_name(&self, buffer: &Tensor) -> Vec<(String, Tensor)> {
        let placed = self.parameters.iter().zip(&self.offsets);
        placed
            .flat_map(|(parameter, &offset)| named_parts(parameter, buffer, offset))
            .map(|(name, part)| (name.to_owned(), part))
            .collect()
    }
}

impl Index<ParameterId> for Parameters {
    type Output = Tensor;

    fn index(&self, id: ParameterId) -> &Tensor {
        &self.views[id.0]
    }
}

/// Parameters outside autograd, which several threads can run at once.
pub struct Frozen(Parameters);

// SAFETY: libtorch lets several threads read a tensor, and a forward pass outside autograd changes
// none of the parameters. Fine-tuning updates them only between such passes.
unsafe impl Sync for Frozen {}

impl Frozen {
    pub fn new(parameters: Parameters) -> Self {
        Self(parameters)
    }
}

impl Deref for Frozen {
    type Target = Parameters;

    fn deref(&self) -> &Parameters {
        &self.0
    }
}

fn named_parts<'a>(
    parameter: &'a Parameter,
    buffer: &Tensor,
    offset: i64,
) -> impl Iterator<Item = (&'a str, Tensor)> + use<'a> {
    let parts = parameter.view(buffer, offset).split(parameter.shape[0], 0);
    parameter.names.iter().map(String::as_str).zip(parts)
}

fn initial_values(parameter: &Parameter, deviation: f64, generator: &mut impl Rng) -> Tensor {
    match parameter.role {
        Role::NormScale => Tensor::from(1.0),
        Role::Bias | Role::NormShift => Tensor::from(0.0),
        Role::Matrix | Role::Table => {
            // Box and Muller's transform. libtorch's own generator is shared by the whole process.
            let normal = |_| {
                let radius = (-2.0 * (1.0 - generator.random::<f32>()).ln()).sqrt();
                radius * (std::f32::consts::TAU * generator.random::<f32>()).cos()
            };
            let values: Vec<f32> = (0..parameter.shape.iter().product()).map(normal).collect();
            Tensor::from_slice(&values).view(parameter.shape.as_slice()) * deviation
        }
    }
}

/// The gradient in f32, summed over micro-batches.
pub struct Gradients {
    pub buffer: Tensor,
    views: Vec<Tensor>,
    /// The parameters that autograd follows.
    tracked: Vec<ParameterId>,
}

impl Gradients {
    /// Starts at zero, and has autograd follow the parameters that are not frozen.
    pub fn track(parameters: &Parameters) -> Self {
        let buffer = parameters.master.zeros_like();
        let ids = (0..parameters.views.len()).map(ParameterId);
        let views = ids.clone().map(|id| parameters.view_of(id, &buffer)).collect();
        let tracked: Vec<_> =
            ids.filter(|id| parameters.parameters[id.0].group != Group::Frozen).collect();
        for &id in &tracked {
            let _ = parameters[id].set_requires_grad(true);
        }
        Self { buffer, views, tracked }
    }

    /// A parameter's gradient, for adding to it by hand.
    pub fn of(&mut self, id: ParameterId) -> &mut Tensor {
        &mut self.views[id.0]
    }

    /// Adds the gradient of `loss` for every tracked parameter, and returns that for `input`.
    pub fn add_backward(
        &mut self,
        parameters: &Parameters,
        loss: &Tensor,
        input: &Tensor,
    ) -> Tensor {
        let leaves: Vec<&Tensor> =
            self.tracked.iter().map(|&id| &parameters[id]).chain([input]).collect();
        let mut gradients = Tensor::run_backward(&[loss], &leaves, false, false);
        let of_input = gradients.pop().expect("the input is the last leaf");
        for (id, gradient) in self.tracked.iter().zip(gradients) {
            if gradient.defined() {
                self.views[id.0] += gradient;
            }
        }
        of_input
    }
}
