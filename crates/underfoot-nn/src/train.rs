//! Training: the loss of a batch, and its gradients.

pub(crate) mod convolution;
mod norm;
mod plain;
mod suffix;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::check_length;
use crate::kernel::{Cpu, all_finite};
use crate::{Error, Network, Plan, Result, Size};
use suffix::{Suffix, Training};

/// Where images do not depend on each other, they pass a few at a time: about this many floats, which stay in cache.
const FLOATS_PER_PASS: usize = 2 << 20;

/// Which statistics the batch norms among the trained layers use. Those in the trunk are always frozen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Normalisation {
    /// The stored ones, which never change. The scales and shifts are still trained.
    Frozen,
    /// Each batch's own, towards which the stored ones move.
    Batch {
        /// The share of the way that they move, from 0 to 1. PyTorch uses 0.1, and Keras 0.01.
        momentum: f32,
    },
}

/// One labelled image in a batch.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// The output of [`Trainer::trunk`] for the image.
    pub features: &'a [f32],
    /// The index of its logit.
    pub class: usize,
    /// Its weight in the loss, at least 0.
    pub weight: f32,
}

/// How a batch fared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BatchOutcome {
    /// The weighted mean of the softmax cross-entropy.
    pub loss: f32,
    /// The samples whose class had the largest logit.
    pub correct: usize,
}

/// A network split into a frozen trunk and a trainable suffix, whose output is one logit for each class.
///
/// It finds gradients, and leaves the update to any optimizer. It works on the current rayon pool, with the same
/// results on any number of threads.
///
/// ```
/// use underfoot_nn::{Backbone, Normalisation, Sample, Size, Trainer};
///
/// let backbone = Backbone::MobileNetV2Modified;
/// let network = backbone.with_paper_head(backbone.features().random(0), 3, 0)?;
/// let mut trainer = Trainer::new(network, Size::square(64), backbone.first_trainable(), Normalisation::Frozen)?;
///
/// let trunk = trainer.trunk()?;
/// let features = trunk.run(&[0.5; 64 * 64 * 3], &mut trunk.scratch())?.to_vec();
/// let batch = [Sample { features: &features, class: 2, weight: 1.0 }];
/// let before = trainer.backward(&batch, 0)?.loss;
/// let (parameters, gradients) = trainer.parameters_and_gradients();
/// parameters.iter_mut().zip(gradients).for_each(|(parameter, gradient)| *parameter -= 1e-5 * gradient);
/// assert!(trainer.backward(&batch, 0)?.loss < before);
/// # Ok::<(), underfoot_nn::Error>(())
/// ```
pub struct Trainer {
    network: Network,
    size: Size,
    normalisation: Normalisation,
    suffix: Suffix,
    state: Vec<f32>,
    gradients: Vec<f32>,
}

impl Trainer {
    /// Trains the layer or module named `first_trainable` and all after it, on inputs of `size`.
    ///
    /// The name `input` trains the whole network.
    pub fn new(network: Network, size: Size, first_trainable: &str, normalisation: Normalisation) -> Result<Self> {
        Self::on(Cpu::detect(), network, size, first_trainable, normalisation)
    }

    pub(crate) fn on(
        cpu: Cpu,
        network: Network,
        size: Size,
        first: &str,
        normalisation: Normalisation,
    ) -> Result<Self> {
        if let Normalisation::Batch { momentum } = normalisation
            && !(0.0..=1.0).contains(&momentum)
        {
            return Err(Error::OutOfRange { what: "the batch-norm momentum", value: momentum, range: "from 0 to 1" });
        }
        let (architecture, last) = (&network.architecture, network.architecture.output().0);
        let sizes = architecture.sizes(size, last)?;
        if sizes[last] != Size::square(1) {
            let reason = format!("it gives a map of {}, and not logits; pool it first", sizes[last]);
            return Err(Error::invalid_layer(&architecture.nodes[last].name, reason));
        }
        let suffix = Suffix::new(cpu, architecture, &sizes, architecture.first_of(first)?.max(1));
        if suffix.parameter_len == 0 {
            return Err(Error::Empty("trainable parameter"));
        }
        let mut state = vec![0.0; suffix.stages[suffix.stages.len() - 1].statistics.end];
        for stage in &suffix.stages {
            let (parameters, rest) = network.values[stage.node].split_at(stage.parameters.len());
            state[stage.parameters.clone()].copy_from_slice(parameters);
            state[stage.statistics.clone()].copy_from_slice(&rest[..stage.statistics.len()]);
        }
        Ok(Self { gradients: vec![0.0; suffix.parameter_len], network, size, normalisation, suffix, state })
    }

    /// Plans the frozen layers, which turn an image into the features of a [`Sample`].
    ///
    /// The features hold every map that the trained layers read, such as both ends of a shortcut.
    pub fn trunk(&self) -> Result<Plan> {
        Plan::for_nodes(Cpu::detect(), &self.network, self.size, &self.suffix.trunk_outputs())
    }

    /// The number of values in a sample's features.
    pub fn feature_len(&self) -> usize {
        self.suffix.feature_len
    }

    /// Finds the batch's loss and replaces the gradients with its own. `dropout_seed` should differ at each step.
    ///
    /// A loss that is not finite is an error, which leaves the parameters and statistics as they were.
    pub fn backward(&mut self, batch: &[Sample<'_>], dropout_seed: u64) -> Result<BatchOutcome> {
        let total_weight = self.check(batch)?;
        let has_norms = self.state.len() > self.gradients.len();
        let batch_statistics = has_norms && self.normalisation != Normalisation::Frozen;
        let pass_len = if batch_statistics { batch.len() } else { self.pass_len(batch.len()) };
        let shape = self.suffix.output_shape();
        let mut outcome = BatchOutcome { loss: 0.0, correct: 0 };
        // Entering the pool once, and not for each layer, keeps its threads awake.
        rayon::scope(|_| {
            self.suffix.load(&self.state, true);
            self.gradients.fill(0.0);
            for (pass, samples) in batch.chunks(pass_len).enumerate() {
                let training = Training { batch_statistics, dropout_seed, first_image: pass * pass_len };
                let features: Vec<_> = samples.iter().map(|sample| sample.features).collect();
                let mut flow = self.suffix.forward(&self.state, &features, Some(training)).to_vec();
                for (logits, sample) in flow.chunks_exact_mut(shape.pitch).zip(samples) {
                    outcome.add(&mut logits[..shape.channels], sample.class, sample.weight / total_weight);
                }
                self.suffix.backward(&flow, training, &mut self.gradients);
            }
        });
        if !outcome.loss.is_finite() {
            return Err(Error::NotFinite("the loss"));
        }
        if let Normalisation::Batch { momentum } = self.normalisation {
            self.suffix.update_statistics(momentum, &mut self.state);
        }
        Ok(outcome)
    }

    /// The trainable parameters, for an optimizer to update, and their gradients from [`backward`](Self::backward).
    pub fn parameters_and_gradients(&mut self) -> (&mut [f32], &[f32]) {
        (&mut self.state[..self.gradients.len()], &self.gradients)
    }

    /// The logits of each sample in turn, with the stored statistics and no dropout.
    pub fn logits(&mut self, features: &[&[f32]]) -> Result<Vec<f32>> {
        features
            .iter()
            .try_for_each(|features| check_length("a sample's features", self.feature_len(), features.len()))?;
        let (shape, pass_len) = (self.suffix.output_shape(), self.pass_len(features.len()));
        let mut logits = Vec::with_capacity(features.len() * shape.channels);
        rayon::scope(|_| {
            self.suffix.load(&self.state, false);
            for features in features.chunks(pass_len) {
                let padded = self.suffix.forward(&self.state, features, None);
                logits.extend(padded.chunks_exact(shape.pitch).flat_map(|row| &row[..shape.channels]));
            }
        });
        if all_finite(&logits) { Ok(logits) } else { Err(Error::NotFinite("a logit")) }
    }

    /// All that training changes: the parameters, and then the batch-norm statistics.
    pub fn state(&self) -> &[f32] {
        &self.state
    }

    /// Goes back to an earlier [`state`](Self::state) of this trainer, or of one that was made in the same way.
    pub fn set_state(&mut self, state: &[f32]) -> Result<()> {
        check_length("the trainer's state", self.state.len(), state.len())?;
        if !all_finite(state) {
            return Err(Error::NotFinite("the trainer's state"));
        }
        self.state.copy_from_slice(state);
        Ok(())
    }

    /// The whole network as trained so far. It is an error if a parameter is no longer finite.
    ///
    /// It is not quantised, even if the original was.
    pub fn network(&self) -> Result<Network> {
        let mut values = self.network.values.clone();
        for stage in self.suffix.stages.iter().filter(|stage| !stage.parameters.is_empty()) {
            values[stage.node] =
                [&self.state[stage.parameters.clone()], &self.state[stage.statistics.clone()]].concat();
        }
        Network::new(self.network.architecture.clone(), values)
    }

    /// Returns the batch's total weight.
    fn check(&self, batch: &[Sample<'_>]) -> Result<f32> {
        let classes = self.network.output_channels();
        for &Sample { features, class, weight } in batch {
            check_length("a sample's features", self.feature_len(), features.len())?;
            if class >= classes {
                return Err(Error::Class { class, classes });
            }
            if !(0.0..f32::INFINITY).contains(&weight) {
                return Err(Error::OutOfRange {
                    what: "a sample's weight",
                    value: weight,
                    range: "finite and at least 0",
                });
            }
        }
        let total: f32 = batch.iter().map(|sample| sample.weight).sum();
        if total > 0.0 { Ok(total) } else { Err(Error::Empty("sample of positive weight")) }
    }

    fn pass_len(&self, images: usize) -> usize {
        (FLOATS_PER_PASS / self.suffix.floats_per_image()).max(4).next_power_of_two().min(images.max(1))
    }
}

impl BatchOutcome {
    /// Counts one sample, and replaces its logits with the gradient of `weight` times its cross-entropy.
    fn add(&mut self, logits: &mut [f32], class: usize, weight: f32) {
        let best = (0..logits.len()).fold(0, |best, other| if logits[other] > logits[best] { other } else { best });
        let most = logits[best];
        let log_total = logits.iter().map(|logit| (logit - most).exp()).sum::<f32>().ln();
        self.loss += weight * (log_total + (most - logits[class]));
        self.correct += usize::from(best == class);
        for (index, logit) in logits.iter_mut().enumerate() {
            // A probability below e^-40 teaches nothing, and its products would be slow subnormals.
            let log_probability = *logit - most - log_total;
            let probability = if log_probability < -40.0 { 0.0 } else { log_probability.exp() };
            *logit = weight * (probability - f32::from(index == class));
        }
    }
}

impl fmt::Debug for Trainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trainer")
            .field("size", &self.size)
            .field("trainable", &self.gradients.len())
            .finish_non_exhaustive()
    }
}
