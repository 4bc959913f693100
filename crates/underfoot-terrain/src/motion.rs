//! Tells a parked robot from a moving one.

use underfoot_vibration::Frame;

use crate::inputs::{Inputs, standard_index};

/// Turning faster than this many rad/s is moving. It is above the bias of an uncalibrated gyro.
const PARKED_TURN: f32 = 0.1;
/// An idle robot's accelerometer shows up to this much noise, in m/s² on each axis.
const PARKED_SHAKE: f32 = 0.115;

/// How much one frame moves.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Motion {
    /// The deviation of acceleration, in the calmer half of the frame: a stop shows before it spoils the label.
    pub shake: f32,
    turn: f32,
}

impl Motion {
    pub(crate) fn of(frame: &Frame<'_>, inputs: &Inputs) -> Self {
        let (mut variances, mut axes, mut turn) = ([0.0; 2], 0.0, 0.0f32);
        for (name, samples) in inputs.imu.iter().zip(frame.channels()) {
            match standard_index(name) {
                Some(0..3) => {
                    let (first, second) = samples.split_at(samples.len() / 2);
                    variances = [variances[0] + variance(first), variances[1] + variance(second)];
                    axes += 1.0;
                }
                Some(_) => turn = turn.max(mean(samples, |rate| rate).abs()),
                None => {}
            }
        }
        // With no accelerometer nothing shows a stop.
        let shake = if axes > 0.0 { (variances[0].min(variances[1]) / axes).sqrt() } else { f32::INFINITY };
        Self { shake, turn }
    }

    pub(crate) fn is_parked(self, least_shake: f32) -> bool {
        self.shake < least_shake && self.turn < PARKED_TURN
    }
}

/// The shake below which the robot is parked, given the typical shake on the smoothest labelled ground.
pub(crate) fn least_shake(smoothest: f32) -> f32 {
    if smoothest.is_finite() { PARKED_SHAKE.clamp(0.15 * smoothest, 0.5 * smoothest) } else { 0.0 }
}

fn variance(samples: &[f32]) -> f32 {
    let centre = mean(samples, |value| value);
    mean(samples, |value| (value - centre).powi(2))
}

fn mean(samples: &[f32], map: impl Fn(f32) -> f32) -> f32 {
    crate::rows::sum_pairs(samples, samples, |value, _| map(value)) / samples.len() as f32
}
