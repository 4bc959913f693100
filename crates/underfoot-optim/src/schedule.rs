use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{fraction, positive};

/// How the learning rate changes, as a factor of the starting rate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Schedule {
    /// No change.
    #[default]
    Constant,
    /// Multiplies by `factor` after each `every` steps. With `every: 1` this is exponential decay.
    Step {
        /// Steps between changes.
        every: u64,
        /// From 0 to 1.
        factor: f64,
    },
    /// Falls along a straight line to `last`, and stays there.
    Linear {
        /// Length of the fall.
        steps: u64,
        /// The final factor, from 0 to 1.
        last: f64,
    },
    /// Falls along half a cosine to `last`, and stays there.
    Cosine {
        /// Length of the fall.
        steps: u64,
        /// The final factor, from 0 to 1.
        last: f64,
    },
}

impl Schedule {
    /// The factor once `done` steps have been taken.
    pub fn factor(&self, done: u64) -> f64 {
        let progress = |steps: u64| (done as f64 / steps as f64).min(1.0);
        match *self {
            Self::Constant => 1.0,
            Self::Step { every, factor } => factor.powf((done / every.max(1)) as f64),
            Self::Linear { steps, last } => last + (1.0 - last) * (1.0 - progress(steps)),
            Self::Cosine { steps, last } => last + (1.0 - last) * 0.5 * (1.0 + (PI * progress(steps)).cos()),
        }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        match *self {
            Self::Constant => Ok(()),
            Self::Step { every: steps, factor: last } | Self::Linear { steps, last } | Self::Cosine { steps, last } => {
                positive("the schedule's number of steps", steps as f64)?;
                fraction("the schedule's factor", last)
            }
        }
    }
}
