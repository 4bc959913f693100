use serde::{Deserialize, Serialize};
use underfoot_core::{Smoother, Smoothing, best_class, softmax};

use crate::rows::{blend, squared_distance};

/// The most log odds that one frame holds against a class.
const MOST_EVIDENCE: f32 = 2.6;
/// How many times as likely as usual the hardest jump makes a change of ground.
const MOST_ODDS: f64 = 300.0;
/// The weight of a new frame in the recent averages, and the jump, in usual jumps, that replaces them outright.
const RECENT_RATE: f32 = 0.25;
const FULL_JUMP: f32 = 20.0;
/// The weight of a new frame in the average that jumps are measured from.
const EARLIER_RATE: f32 = 0.3;

/// What a [`Filter`] learns from the training drive.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct FilterSettings {
    /// The log odds that one unit of score adds.
    pub gain: f32,
    /// The typical value of [`JumpMeter::measure`].
    pub usual_jump: f32,
    /// Its times count frames, so that they stand still while the robot is parked.
    pub smoothing: Smoothing,
    /// Whether a jump of the features makes a change of ground likelier.
    pub heeds_jumps: bool,
}

/// Follows the class through noisy scores. It holds on while the features are steady, and lets go when they jump.
#[derive(Debug, Clone)]
pub(super) struct Filter {
    settings: FilterSettings,
    smoother: Smoother,
    jumps: JumpMeter,
    frames: f64,
    likelihoods: Vec<f32>,
    recent_scores: Vec<f32>,
    recent_point: Vec<f32>,
    /// The share of one frame's noise that is left in the recent averages.
    noise: f32,
}

impl Filter {
    pub(super) fn new(settings: FilterSettings, classes: usize, directions: usize, slow_directions: usize) -> Self {
        Self {
            settings,
            smoother: Smoother::new(settings.smoothing, classes),
            jumps: JumpMeter::new(slow_directions),
            frames: 0.0,
            likelihoods: vec![0.0; classes],
            recent_scores: vec![0.0; classes],
            recent_point: vec![0.0; directions],
            noise: 1.0,
        }
    }

    pub(super) fn restart(&mut self) {
        self.jumps.is_fresh = true;
    }

    pub(super) fn update(&mut self, scores: &[f32], point: &[f32], slow: &[f32]) {
        let jump = self.jumps.measure(slow).map(|jump| jump / self.settings.usual_jump);
        let power = if self.settings.heeds_jumps { 2 } else { 0 };
        let odds = jump.map_or(f64::INFINITY, |jump| f64::from(jump).powi(power).min(MOST_ODDS));

        let (best, gain) = (scores[best_class(scores)], self.settings.gain);
        self.likelihoods
            .iter_mut()
            .zip(scores)
            .for_each(|(log, score)| *log = (gain * (score - best)).max(-MOST_EVIDENCE));
        softmax(&mut self.likelihoods);
        self.frames += 1.0;
        self.smoother.update_with_odds(self.frames, &self.likelihoods, odds);

        let rate = jump.map_or(1.0, |jump| (jump / FULL_JUMP).clamp(RECENT_RATE, 1.0));
        blend(&mut self.recent_point, rate, point);
        blend(&mut self.recent_scores, rate, scores);
        self.noise = (1.0 - rate).powi(2) * self.noise + rate * rate;
    }

    /// The average of the last few points.
    pub(super) fn recent_point(&self) -> &[f32] {
        &self.recent_point
    }

    /// Unknown ground is far from the training frames, or lies between classes, so that no class wins by its margin.
    pub(super) fn strangeness(&self, distance: f32) -> f32 {
        let best = best_class(&self.recent_scores);
        let shortfall = |(class, &score): (usize, &f32)| (1.0 + if class == best { -score } else { score }).max(0.0);
        let loss: f32 = self.recent_scores.iter().enumerate().map(shortfall).map(|short| short * short).sum();
        // Just after a jump the average is of few frames, and their noise alone trebles the distance.
        distance * (1.0 + loss) / (1.0 + 3.5 * self.noise)
    }

    pub(super) fn log_belief(&self, divisor: f32, out: &mut [f32]) {
        let belief = self.smoother.probabilities();
        out.iter_mut().zip(belief).for_each(|(log, belief)| *log = belief.max(f32::MIN_POSITIVE).ln() / divisor);
    }
}

/// Measures how far a frame lies from the average of those that ended before it began.
#[derive(Debug, Clone)]
pub(super) struct JumpMeter {
    previous: Vec<f32>,
    earlier: Vec<f32>,
    is_fresh: bool,
}

impl JumpMeter {
    pub(super) fn new(directions: usize) -> Self {
        Self { previous: vec![0.0; directions], earlier: vec![0.0; directions], is_fresh: true }
    }

    /// The squared distance, or `None` for a first frame.
    pub(super) fn measure(&mut self, point: &[f32]) -> Option<f32> {
        let jump = (!std::mem::take(&mut self.is_fresh)).then(|| squared_distance(point, &self.earlier));
        match jump {
            Some(_) => blend(&mut self.earlier, EARLIER_RATE, &self.previous),
            None => self.earlier.copy_from_slice(point),
        }
        self.previous.copy_from_slice(point);
        jump
    }
}
