//! A linear classifier that also sees the shape of the waveform, through random convolutions. A gait shows there.

use fastrand::Rng;
use nalgebra::DMatrix;
use underfoot_core::Progress;
use underfoot_dense::{Projection, Standardizer, Table, second_moment};
use underfoot_vibration::{Convolutions, Convolver};

use super::examples::Examples;
use super::perturb::{Perturber, normal};
use crate::saved::{Inputs, Waveform};
use crate::training_set::TrainingSet;
use crate::tuning::waveform::*;
use crate::{Error, TerrainParams};

/// Random kernels, each over a few of the IMU's channels, scaled to how much those shake.
fn random_kernels(set: &TrainingSet<'_>, seed: u64) -> Convolutions {
    let (deviations, mut rng) = (set.deviations(), Rng::with_seed(seed));
    let (framing, channels) = (set.inputs.framing, deviations.len());
    let in_samples = |steps: f64| ((steps * framing.rate() / STEPS_A_SECOND).round() as usize).max(1);
    let mut kernels = vec![Table::zeros(KERNELS_A_DILATION, channels * TAPS + 1); DILATIONS.len()];
    for kernel in kernels.iter_mut().flat_map(Table::rows_mut) {
        let (surely, sees_only_changes) = (rng.usize(..channels), rng.bool());
        for (channel, taps) in kernel.chunks_exact_mut(TAPS).enumerate() {
            if channel == surely || rng.f32() < MORE_CHANNELS / channels as f32 {
                taps.fill_with(|| normal(&mut rng));
                let mean = if sees_only_changes { taps.iter().sum::<f32>() / TAPS as f32 } else { 0.0 };
                taps.iter_mut().for_each(|tap| *tap -= mean);
            }
        }
        let norm = kernel.iter().map(|tap| tap * tap).sum::<f32>().sqrt().max(1e-3);
        kernel.iter_mut().zip(deviations.iter().flat_map(|own| [own; TAPS])).for_each(|(tap, own)| *tap /= norm * own);
        kernel[channels * TAPS] = BIAS * normal(&mut rng);
    }
    let widest = (framing.length() / 2 / (TAPS - 1)).max(1);
    let dilations = DILATIONS.iter().map(|&steps| in_samples(steps).min(widest)).collect();
    Convolutions { taps: TAPS, stride: in_samples(1.0), dilations, kernels }
}

/// The standardised features and convolutions of the trial examples, and of their copies.
pub(super) struct Design {
    pub convolutions: Convolutions,
    standardizer: Standardizer,
    clean: Table,
    copies: Table,
}

impl Design {
    pub(super) fn new(
        trial: &Examples,
        set: &TrainingSet<'_>,
        params: &TerrainParams,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let (convolutions, Inputs { framing, imu, .. }) = (random_kernels(set, params.seed), &set.inputs);
        let tools = (Perturber::new(set, params), Convolver::new(&convolutions, *framing, imu.len())?);
        let (width, length) = (tools.1.width(), imu.len() * framing.length());
        // Each row holds the responses to a frame, and then those to its copy.
        let responses =
            set.replay(&trial.rows, 2 * width, &tools, progress, |(perturber, convolver), row, clean, out| {
                convolver.extract(&clean[..length], &mut out[..width])?;
                Ok(convolver.extract(&perturber.copy(row, clean)[..length], &mut out[width..])?)
            })?;
        let standardizer = Standardizer::of(responses.leading_columns(width))?;
        let join = |features: &Table, first: usize| -> Result<Table, Error> {
            let mut joined = Table::zeros(features.height(), features.width() + width + 1);
            for ((row, features), responses) in joined.rows_mut().zip(features.rows()).zip(responses.rows()) {
                row[features.len()..][..width].copy_from_slice(&responses[first..first + width]);
                complete(row, features, &standardizer)?;
            }
            Ok(joined)
        };
        let (clean, copies) = (join(&trial.features, 0)?, join(&trial.copies, width)?);
        Ok(Self { convolutions, standardizer, clean, copies })
    }

    /// Ridge regression of these examples, each with its class, onto targets of ±1. Every class counts equally.
    pub(super) fn fit(&self, examples: &[(usize, usize)], classes: usize, ridge: f32) -> Result<Projection, Error> {
        let (width, mut sizes) = (self.clean.width(), vec![0usize; classes]);
        examples.iter().for_each(|&(_, class)| sizes[class] += 1);
        let copied = examples.iter().step_by(if examples.len() > FEWEST_COPIES { 2 } else { 1 });
        let sources = examples.iter().map(|own| (&self.clean, own)).chain(copied.map(|own| (&self.copies, own)));
        let sources = Vec::from_iter(sources);
        // With the targets as more columns, one product gives both sides of the normal equations.
        let fill = |at: usize, row: &mut [f32]| {
            let (table, &(example, class)) = sources[at];
            let root = (examples.len() as f32 / (classes * sizes[class]) as f32).sqrt();
            row.iter_mut().zip(table.row(example)).for_each(|(to, value)| *to = root * value);
            row[width..].fill(-root);
            row[width + class] = root;
        };
        let moment = second_moment(sources.len(), width + classes, fill).cast::<f32>();
        let penalised = moment.view((0, 0), (width, width)) + DMatrix::identity(width, width) * ridge;
        let factor = penalised.cholesky().ok_or(underfoot_lapsvm::Error::Numerical)?;
        Ok(Table::from(&factor.solve(&moment.view((0, width), (width, classes)))).try_into()?)
    }

    pub(super) fn scores(&self, weights: &Projection, examples: &[usize]) -> Result<Table, Error> {
        Ok(weights.apply(self.clean.select(examples))?)
    }

    pub(super) fn stage(&self, weights: Projection, share: f32) -> Waveform {
        Waveform { convolutions: self.convolutions.clone(), standardizer: self.standardizer.clone(), weights, share }
    }
}

/// Puts the features before a row's responses, standardises those, and ends the row with 1 for the bias.
fn complete(row: &mut [f32], features: &[f32], standardizer: &Standardizer) -> Result<(), Error> {
    let (start, rest) = row.split_at_mut(features.len());
    start.copy_from_slice(features);
    rest[standardizer.width()] = 1.0;
    Ok(standardizer.apply(&mut rest[..standardizer.width()])?)
}

/// Runs a [`Waveform`] stage on one frame after another.
#[derive(Debug, Clone)]
pub(crate) struct WaveformScorer {
    convolver: Convolver,
    imu_samples: usize,
    row: Vec<f32>,
    scores: Vec<f32>,
}

impl WaveformScorer {
    pub(crate) fn new(stage: &Waveform, inputs: &Inputs) -> Result<Self, Error> {
        Ok(Self {
            convolver: Convolver::new(&stage.convolutions, inputs.framing, inputs.imu.len())?,
            imu_samples: inputs.imu.len() * inputs.framing.length(),
            row: vec![0.0; stage.weights.features()],
            scores: vec![0.0; stage.weights.directions()],
        })
    }

    /// Each class's score, from a frame's samples and its standardised features.
    pub(crate) fn score(&mut self, stage: &Waveform, samples: &[f32], features: &[f32]) -> Result<&[f32], Error> {
        self.convolver
            .extract(&samples[..self.imu_samples], &mut self.row[features.len()..][..stage.standardizer.width()])?;
        complete(&mut self.row, features, &stage.standardizer)?;
        stage.weights.apply_one(&self.row, &mut self.scores)?;
        Ok(&self.scores)
    }
}
