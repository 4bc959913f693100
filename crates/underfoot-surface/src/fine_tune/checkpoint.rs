use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use underfoot_core::model_file::{self, Kind, Stored};
use underfoot_nn::Trainer;
use underfoot_optim::{Optimizer, OptimizerParams};

use super::FineTuning;
use crate::statistics::all_finite;
use crate::{Epoch, Error};

/// All that a run has learnt after a whole number of epochs.
#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    /// A digest of all that decides the run's course. How long it may go on is left out, so that it can be extended.
    identity: [u8; 32],
    pub(super) optimizer: Optimizer<f32>,
    pub(super) epochs: Vec<Epoch>,
    state: Vec<f32>,
    /// Counted from 1.
    pub(super) best_epoch: usize,
    pub(super) best_state: Vec<f32>,
}

impl Checkpoint {
    pub(super) fn resume_or_start(
        tuning: &FineTuning<'_>,
        optimizer: OptimizerParams,
        trainer: &mut Trainer,
    ) -> Result<Self, Error> {
        let params = tuning.params;
        let recipe = (params.normalisation, params.batch, params.augment, params.balance_classes, params.seed);
        let settings = format!("{:?}", (recipe, optimizer, params.backbone, tuning.preparation, &tuning.validation));
        let digest = Sha256::new().chain_update(tuning.survey.digest).chain_update(settings);
        let identity = digest.chain_update(bytemuck::cast_slice(trainer.state())).finalize().into();

        let Some(path) = params.checkpoint.as_ref().filter(|path| path.exists()) else {
            let optimizer = optimizer.build(trainer.parameters_and_gradients().0.len())?;
            let (epochs, state, best_state) = Default::default();
            return Ok(Self { identity, optimizer, epochs, state, best_epoch: 0, best_state });
        };
        let saved: Self = model_file::load(path)?;
        if saved.identity != identity {
            return Err(Error::OtherCheckpoint(path.clone()));
        }
        trainer.set_state(&saved.state)?;
        Ok(saved)
    }

    pub(super) fn epochs_since_best(&self) -> usize {
        self.epochs.len() - self.best_epoch
    }

    pub(super) fn record(&mut self, epoch: Epoch, state: &[f32], path: Option<&Path>) -> Result<(), Error> {
        if !all_finite(state) {
            return Err(Error::Diverged);
        }
        let loss = |epoch: &Epoch| epoch.validation_loss.unwrap_or(epoch.loss);
        let is_best = self.epochs.iter().all(|earlier| loss(&epoch) < loss(earlier));
        self.epochs.push(epoch);
        state.clone_into(&mut self.state);
        if is_best {
            self.best_epoch = self.epochs.len();
            state.clone_into(&mut self.best_state);
        }
        Ok(path.map_or(Ok(()), |path| model_file::save(self, path))?)
    }
}

impl Stored for Checkpoint {
    const KIND: Kind = Kind::Checkpoint;

    fn check(&self) -> Result<(), String> {
        let sound = (1..=self.epochs.len()).contains(&self.best_epoch) && self.state.len() == self.best_state.len();
        if sound { Ok(()) } else { Err("its best epoch is not among its epochs".into()) }
    }
}
