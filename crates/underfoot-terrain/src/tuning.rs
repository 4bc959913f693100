//! Every tuned number of the adaptive method.
//!
//! They were tuned with frames of 1 s at half overlap, on drives spliced from the runs of a Husky A200 outdoors and of
//! a small four-wheeled robot indoors, both at 100 Hz, and on walks recorded at the shin at 40 Hz. Lengths are in
//! frames. A model saves the numbers that prediction uses, so a change here affects only models that are trained after it.

/// `scale * x^exponent`
pub(crate) struct PowerLaw {
    scale: f32,
    exponent: f32,
}

impl PowerLaw {
    pub(crate) fn at(&self, x: f32) -> f32 {
        self.scale * x.powf(self.exponent)
    }
}

pub(crate) mod features {
    pub(crate) const NARROW_BANDS: usize = 10;
    pub(crate) const WIDE_BANDS: usize = 4;
    /// The lowest band is about this many hertz wide at any sample rate, since soft ground shows in slow rocking.
    pub(crate) const LOWEST_BAND_HZ: f64 = 1.58;
    /// How much lower the wide bands' warping exponent is than the narrow ones'.
    pub(crate) const WIDE_WARP: f64 = 0.2;
    pub(crate) const ENVELOPE_PARTS: usize = 10;
    pub(crate) const COHERENCE_RIDGE: f32 = 0.05;
    /// An extra channel has stopped after this many of its periods, and at least this many seconds.
    pub(crate) const STALE_PERIODS: f64 = 3.0;
    pub(crate) const STALE_S: f64 = 1.0;
    /// A labelled drive under this share of the usual rate does not set the model's.
    pub(crate) const FAR_SLOWER: f64 = 0.45;
}

pub(crate) mod stops {
    use crate::saved::Broadband;

    /// Turning faster than this many rad/s is moving. It is far above the bias of an uncalibrated gyro.
    pub(crate) const TURN: f32 = 0.5;
    /// An idle robot's accelerometer shows up to this much noise, in m/s² on each axis.
    pub(crate) const SHAKE: f32 = 0.115;
    /// That is kept between the first two shares of the shake on the smoothest labelled ground. Stops in the drives
    /// can raise it to the third.
    pub(crate) const SHAKE_SHARES: [f32; 3] = [0.15, 0.28, 0.65];
    /// Such a stop lasts this long, and the limit is this many times its shake.
    pub(crate) const SHORTEST_STOP: usize = 8;
    pub(crate) const STOP_MARGIN: f32 = 1.35;
    pub(crate) const BROADBAND: Broadband = Broadband { bands: 16, tones: 3, shake: 0.0 };
    /// It is below the step of any real sensor, and above what resampling makes of a constant.
    pub(crate) const FROZEN_VARIANCE: f32 = 1e-10;
    /// Classes within this multiple of each other's broadband shake may all have been labelled at rest.
    pub(crate) const SAME_LEVEL: f32 = 1.2;
    /// Noise with no tones shakes less than this multiple of its broadband shake.
    pub(crate) const TONELESS_MULTIPLE: f32 = 1.5;
    /// Driving shakes this many times as much as rest, and is at least this share of the drives.
    pub(crate) const MOVING_MULTIPLE: f32 = 2.0;
    pub(crate) const LEAST_MOVING_SHARE: f32 = 0.1;
    /// This quantile of that driving stands for the smoothest ground.
    pub(crate) const SMOOTHEST_QUANTILE: f32 = 0.1;
    /// Wheels rest below this share of their driving speed, and the robot then shakes at most this share as much.
    pub(crate) const SPEED_SHARE: f32 = 0.02;
    pub(crate) const RESTING_SHARE: f32 = 0.8;
    /// With no labels, this quantile of the shake stands for driving, and this share of it for the smoothest ground.
    pub(crate) const DRIVING_QUANTILE: f32 = 0.9;
    pub(crate) const SMOOTHEST_SHARE: f32 = 0.25;
}

pub(crate) mod metric {
    /// A covariance is measured on at most this many rows.
    pub(crate) const SAMPLE_ROWS: usize = 6000;
    /// Added to the noise of each standardised feature, so that no direction counts as noiseless.
    pub(crate) const NOISE_FLOOR: f64 = 0.05;
    /// Frames this many apart share no samples, and nearly always the ground.
    pub(crate) const SLOW_LAG: usize = 4;
    pub(crate) const SLOW_DIRECTIONS: usize = 36;
    /// The signal is a mean over this many rows on each side.
    pub(crate) const SIGNAL_REACH: usize = 2;
    /// Variation within a class lasts if it shows in a mean over this many rows on each side.
    pub(crate) const LASTING_REACH: usize = 10;
    /// The weight of single frames' variation, against the lasting one.
    pub(crate) const BRIEF_SHARE: f64 = 0.5;
    /// The weight of the variation that perturbation adds.
    pub(crate) const PERTURBED_SHARE: f64 = 0.3;
    /// How much more the discriminant directions count, as a power of their ratio of signal to noise.
    pub(crate) const EMPHASIS: f64 = 0.3;
    /// Each extra channel is scaled to this share of the IMU's variance, and all together to at most the second.
    pub(crate) const EXTRA_SHARE: f32 = 0.125;
    pub(crate) const ALL_EXTRAS_SHARE: f32 = 0.5;
}

pub(crate) mod changes {
    use super::PowerLaw;

    /// The rows on each side that are compared, and the slowest directions, in which a change shows above the noise.
    pub(crate) const REACH: usize = 4;
    pub(crate) const DIRECTIONS: usize = 24;
    /// The most rows in a segment, for ground so even that the change has no peak.
    pub(crate) const LONGEST_SEGMENT: usize = 8;
    /// The weight of the edge between two segments, from the change between them, taken as at least this.
    pub(crate) const EDGE_WEIGHT: PowerLaw = PowerLaw { scale: 1.0, exponent: -1.3 };
    pub(crate) const LEAST_EDGE_CHANGE: f32 = 0.5;
    /// The relative chance of a switch of class, from the change, kept within this range.
    pub(crate) const SWITCH: PowerLaw = PowerLaw { scale: 1.0, exponent: 1.5 };
    pub(crate) const SWITCH_CHANGES: [f32; 2] = [0.1, 3.0];
    pub(crate) const MOST_SWITCH_CHANCE: f32 = 0.5;
}

pub(crate) mod dwell {
    use super::PowerLaw;

    /// The slowest few directions tell how long the ground lasts.
    pub(crate) const DIRECTIONS: usize = 4;
    pub(crate) const SAMPLE_ROWS: usize = 4000;
    /// The dwell, from the lag at which the autocovariance halves, over [`REFERENCE_LAG`].
    pub(crate) const FROM_LAG: PowerLaw = PowerLaw { scale: 70.0, exponent: 1.3 };
    pub(crate) const REFERENCE_LAG: f32 = 35.0;
    /// The deviation of the log dwell about that.
    pub(crate) const PRIOR_WIDTH: f64 = 0.8;
    /// The shares of mistaken labels that are weighed, and the log prior odds of each but the first.
    pub(crate) const MISTAKEN_SHARES: [f64; 4] = [0.0, 0.04, 0.1, 0.2];
    pub(crate) const MISTAKES_LOG_ODDS: f64 = -2.0;
    /// Below this mean share the labels are taken as they are.
    pub(crate) const LEAST_MISTAKEN: f32 = 0.03;
    /// A longer dwell changes no setting, or short stretches between long ones would be lost.
    pub(crate) const LONGEST: f32 = 200.0;
    /// The four laws below take the dwell over this.
    pub(crate) const REFERENCE: f32 = 50.0;
    /// How strongly a segment's features are smoothed towards its neighbours'.
    pub(crate) const COUPLING: PowerLaw = PowerLaw { scale: 3.0, exponent: 1.5 };
    pub(crate) const GAMMA_K: PowerLaw = PowerLaw { scale: 0.1, exponent: -0.5 };
    /// The log odds that one frame with a typical margin adds.
    pub(crate) const GAIN: PowerLaw = PowerLaw { scale: 0.65, exponent: -0.7 };
    /// The mean chance of a switch at each frame. It is below one over the dwell, as near frames err alike.
    pub(crate) const SWITCH_CHANCE: PowerLaw = PowerLaw { scale: 0.005, exponent: -1.5 };
}

pub(crate) mod propagation {
    use super::PowerLaw;

    pub(crate) const LANDMARKS: usize = 320;
    pub(crate) const GAMMA_M: f64 = 0.15;
    /// The chain takes near frames as independent, and the second look partly confirms the first. So the log odds are
    /// this many times too sure.
    pub(crate) const OVERCONFIDENCE: f32 = 2.0;
    /// The second look uses this many directions of the classes' metric, and gets this share of the scores.
    pub(crate) const CLASS_DIRECTIONS: usize = 16;
    pub(crate) const SECOND_SHARE: f32 = 0.5;
    /// With a gait, a single frame then adds these log odds for each typical margin, up to the most margins, and a
    /// switch is this many times as likely.
    pub(crate) const FRAME_GAIN: f32 = 1.5;
    pub(crate) const MOST_MARGINS: f32 = 2.0;
    pub(crate) const GAIT_HASTE: f32 = 4.0;
    /// The chance that an inferred class is a mere guess, from the labels of a class. A long label counts as the root
    /// of its length in these frames.
    pub(crate) const DOUBT: PowerLaw = PowerLaw { scale: 0.35, exponent: -2.0 };
    pub(crate) const FRAMES_A_LABEL: f32 = 6.0;
}

/// Classes that last only a few frames.
pub(crate) mod brief {
    use std::ops::Range;

    /// A class is tried if its usual label is at most this long.
    pub(crate) const LONGEST_LABEL: usize = 24;
    /// The detector's noise is the covariance between near frames, with this share of that over the drive. The second
    /// is added to the variance of each standardised feature.
    pub(crate) const TOTAL_SHARE: f64 = 0.3;
    pub(crate) const SHRINKAGE: f64 = 0.3;
    pub(crate) const MOST_PATCHES: usize = 32;
    pub(crate) const SAMPLE_ROWS: usize = 300;
    /// The sides of a patch are the rows this far from it.
    pub(crate) const FLANK: Range<usize> = 3..7;
    /// A class is brief if its height above the sides, times their unlikeness up to the most, is this many deviations.
    pub(crate) const LEAST_DEVIATIONS: f32 = 1.7;
    pub(crate) const MOST_UNLIKENESS: f32 = 1.3;
    /// At most the second share of its patches may be under the first share of that height.
    pub(crate) const FAINT_HEIGHT: f32 = 0.3;
    pub(crate) const MOST_FAINT: f32 = 0.34;
    /// The ground about a row is the median over at least this many rows on each side.
    pub(crate) const LEAST_REACH: usize = 12;
    /// The threshold above that is this share of the patches' height, kept within these deviations.
    pub(crate) const THRESHOLD: f32 = 0.4;
    pub(crate) const THRESHOLD_DEVIATIONS: [f32; 2] = [1.5, 3.5];
    /// A row's log odds are the gain times its excess, in thresholds, up to the most.
    pub(crate) const GAIN: f32 = 4.8;
    pub(crate) const MOST_ODDS: f32 = 8.0;
    pub(crate) const SWITCH_CHANCE: f32 = 0.02;
    pub(crate) const ROUNDS: usize = 5;
}

/// Ground that no label reaches.
pub(crate) mod reach {
    /// The most labelled segments that distances are taken to, and the most segments that stand for the drive.
    pub(crate) const ANCHORS: usize = 512;
    pub(crate) const SITES: usize = 768;
    /// A squared distance from the labels, over that between labels, is kept within this range.
    pub(crate) const FARNESS: [f32; 2] = [0.3, 30.0];
    /// A row is suspect if its farness, times the labels that are missing about it plus the least, passes the threshold.
    pub(crate) const LEAST_MISSING: f32 = 0.3;
    pub(crate) const THRESHOLD: f32 = 3.0;
    pub(crate) const SWITCH_CHANCE: f32 = 0.02;
    /// How often a classifier then learns the suspects, from at most this many segments, and the log odds that one
    /// unit of its score adds.
    pub(crate) const ROUNDS: usize = 2;
    pub(crate) const MOST_EXAMPLES: usize = 4000;
    pub(crate) const GAMMA_K: f32 = 0.1;
    pub(crate) const GAIN: f32 = 0.7;
    /// All that is found must lack this many labels, each times its farness, or it is taken for chance.
    pub(crate) const LEAST_EVIDENCE: f32 = 7.5;
    /// The robot's model learns to know it again from this many rows.
    pub(crate) const FEWEST_ROWS: usize = 8;
}

/// Labels that look wrong.
pub(crate) mod suspects {
    /// The most labels that are checked, and about how many rows they are compared with.
    pub(crate) const MOST_LABELS: usize = 2000;
    pub(crate) const VOTERS: usize = 1000;
    /// A place is a mean that reaches this many rows further on each side, over at most so many rows.
    pub(crate) const REACH: usize = 3;
    pub(crate) const ROWS_A_PLACE: usize = 64;
    /// A class is as far as the last of this many nearest. A suspect's own is this many times as far as another.
    pub(crate) const NEIGHBOURS: usize = 6;
    pub(crate) const LEAST_CONTRAST: f32 = 1.3;
}

/// The copies of frames that stand for another sensor.
pub(crate) mod perturbation {
    pub(crate) const ROWS_A_SENSOR: usize = 4;
    /// The deviations of the tilt about each axis in radians, on wheels and with a gait, of each channel's log gain, and
    /// of one log gain for all, which stands for a slightly other speed.
    pub(crate) const TILTS: [f32; 2] = [0.087, 0.2];
    pub(crate) const GAIN: f32 = 0.18;
    pub(crate) const VIGOUR: f32 = 0.15;
    /// The deviation of the log pace of a gait. On wheels it would hurt, as the frame's resonances do not move with speed.
    pub(crate) const PACE: f32 = 0.1;
    /// The most noise, as a share of the sensor's typical shake.
    pub(crate) const MOST_NOISE: f32 = 0.3;
    /// This share of the sensors loses samples, up to this share of them.
    pub(crate) const LOSSY_SHARE: f32 = 0.15;
    pub(crate) const MOST_LOST: f32 = 0.06;
}

/// The linear classifier on random convolutions.
pub(crate) mod waveform {
    pub(crate) const TAPS: usize = 3;
    /// Kernels move by one step, and their taps are these many steps apart.
    pub(crate) const STEPS_A_SECOND: f64 = 40.0;
    pub(crate) const DILATIONS: [f64; 9] = [1.0, 2.0, 4.0, 1.0, 2.0, 3.0, 1.0, 2.0, 4.0];
    pub(crate) const KERNELS_A_DILATION: usize = 64;
    /// A kernel has one channel, and on average this many chances of more.
    pub(crate) const MORE_CHANNELS: f32 = 1.5;
    /// The deviation of the biases.
    pub(crate) const BIAS: f32 = 0.7;
    pub(crate) const RIDGE: f32 = 0.05;
    /// Of more examples than this, every second copy is used.
    pub(crate) const FEWEST_COPIES: usize = 400;
    /// With no gait it is tried only if the features alone get this share of the held-out frames wrong.
    pub(crate) const LEAST_ERROR: f32 = 0.3;
    /// It gets this share of the scores if that leaves under the first share of the held-out error.
    /// For a gait the second share holds, since there it usually helps and the held-out errors are noisy.
    pub(crate) const SHARE: f32 = 0.6;
    pub(crate) const ERROR_SHARES: [f32; 2] = [0.8, 1.15];
    /// The IMU shows a gait if its channels' typical frequency is below this.
    pub(crate) const GAIT_HZ: f32 = 7.0;
}

/// The robot's SVM, and what it is trained on.
pub(crate) mod online {
    /// Half of the rows are taken, as frames overlap, but more of a short or well labelled drive and fewer of a long one.
    pub(crate) const FEWEST_ROWS: usize = 4000;
    pub(crate) const MOST_ROWS: usize = 20_000;
    /// They come in about this many unbroken pieces, each of so many rows, and at least so many a class.
    pub(crate) const PIECES: usize = 1000;
    pub(crate) const PIECE_ROWS: [usize; 2] = [8, 64];
    pub(crate) const FEWEST_PIECES: usize = 4;
    pub(crate) const MOST_CLASS_WEIGHT: f64 = 10.0;
    /// These three bound the work of a frame, whatever the size of the training data.
    pub(crate) const DIRECTIONS: usize = 96;
    pub(crate) const SLOW_DIRECTIONS: usize = 6;
    pub(crate) const LANDMARKS: [usize; 2] = [384, 768];
    /// Many labels earn more landmarks, and a short drive needs fewer.
    pub(crate) const ROWS_A_LANDMARK: usize = 8;
    pub(crate) const FEWEST_LANDMARKS: usize = 48;
    /// The RBF's gamma, times the total variance.
    pub(crate) const KERNEL_SCALE: f32 = 0.5;
    pub(crate) const GAMMA_K: f64 = 0.05;
    pub(crate) const TOLERANCE: f64 = 1e-2;
    /// Of more examples than this, every second copy is used. No feature of a copy moves by more deviations than this.
    pub(crate) const FEWEST_COPIES: usize = 800;
    pub(crate) const MOST_SHIFT: f32 = 10.0;
    /// Settings are tried on this many rows, cut into this many folds.
    pub(crate) const TRIAL_ROWS: usize = 3000;
    pub(crate) const FOLDS: usize = 2;
    /// A class with more drives than this deals its stretches to the folds in turn.
    pub(crate) const MANY_DRIVES: usize = 3;
    pub(crate) const TRIAL_LANDMARKS: usize = 256;
    /// A setting replaces the one before if its error, plus the gain, is under this share of that one's.
    pub(crate) const CLEAR_GAIN: f32 = 0.005;
    pub(crate) const CLEARLY_BETTER: f32 = 0.97;
}

/// The fields of the saved stage of this name say what these mean.
pub(crate) mod filter {
    /// The log odds that a frame with a typical held-out margin adds, in the trial that smooths little. After it they are
    /// this many times the log odds of being right there, kept within this range.
    pub(crate) const TRIAL_EVIDENCE: f32 = 3.0;
    pub(crate) const TRIAL_DWELL: f64 = 2.0;
    pub(crate) const EVIDENCE_GAIN: f32 = 1.4;
    pub(crate) const EVIDENCES: [f32; 2] = [1.5, 4.5];
    pub(crate) const MOST_EVIDENCE: f32 = 6.0;
    /// How long the ground may last while the features are steady. Each is tried in turn.
    pub(crate) const DWELLS: [f64; 3] = [500.0, 80.0, 15.0];
    pub(crate) const BASELINE_RATE: f32 = 0.3;
    pub(crate) const JUMP_POWER: i32 = 2;
    pub(crate) const MOST_ODDS: f64 = 300.0;
    pub(crate) const RECENT_RATE: f32 = 0.08;
    pub(crate) const SWITCH_RATE: f32 = 0.5;
    pub(crate) const FULL_JUMP: f32 = 20.0;
    pub(crate) const NOISE_DISTANCE: f32 = 3.5;
}

pub(crate) mod novelty {
    use super::PowerLaw;

    /// A prototype is a mean over this many rows on each side.
    pub(crate) const PROTOTYPE_REACH: usize = 4;
    pub(crate) const MEMORY: f32 = 0.8;
    pub(crate) const MOST_UNLABELLED: f32 = 0.5;
    /// The spread of the held-out novelty is this quantile over its median.
    pub(crate) const SPREAD_QUANTILE: f32 = 0.9;
    /// The limit is the median times this function of the spread, kept within these multiples. It rises steeply, since
    /// ground that varies much between stretches varies still more between drives.
    pub(crate) const LIMIT: PowerLaw = PowerLaw { scale: 0.42, exponent: 2.4 };
    pub(crate) const LIMIT_MULTIPLES: [f32; 2] = [2.5, 8.0];
    /// It is then widened by `1 + FEW_STRETCHES / stretches²`, and for a gait.
    pub(crate) const FEW_STRETCHES: f32 = 1.3;
    pub(crate) const GAIT_ALLOWANCE: f32 = 1.55;
    /// The doubt is even at this multiple of the median, on wheels and with a gait. A few stretches lower that, by
    /// the root of the factor that widens the limit.
    pub(crate) const EVEN_MULTIPLES: [f32; 2] = [2.1, 2.95];
    pub(crate) const DOUBT_POWER: f32 = 3.0;
    pub(crate) const MOST_DOUBT: f32 = 0.4;
    /// The most frames that set the temperature.
    pub(crate) const CALIBRATION_ROWS: usize = 1000;
    /// The doubt already takes its share of the confidence, and each fold learned from half of the stretches. So the
    /// fitted temperature is divided by this, though never to under the least.
    pub(crate) const TEMPERATURE_DIVISOR: f32 = 1.6;
    pub(crate) const LEAST_TEMPERATURE: f32 = 0.7;
    /// Log odds are divided by this power of the novelty score over its median, taken as at most the second.
    pub(crate) const TEMPERING_POWER: f32 = 0.5;
    pub(crate) const MOST_TEMPERED: f32 = 1e3;
}

/// The accuracy to expect.
pub(crate) mod expected {
    /// Frames this near a label, in its stretch, are scored, but for so many at each end.
    pub(crate) const LABEL_REACH: usize = 8;
    pub(crate) const EDGE_ROWS: usize = 2;
    /// A few stretches may agree by luck, so their accuracies are taken to deviate by at least this.
    pub(crate) const LEAST_DEVIATION: f64 = 0.08;
    /// The range reaches this many standard errors each way, since the next drive is a sample too.
    pub(crate) const DEVIATIONS: f64 = 1.4;
    pub(crate) const MOST_REACH: f64 = 0.1;
    /// What changes from one day to the next reaches this much lower and higher, on wheels and with a gait.
    pub(crate) const ANOTHER_DAY: [[f64; 2]; 2] = [[0.1, 0.07], [0.19, 0.07]];
    /// An easier drive may have this share fewer errors.
    pub(crate) const EASIER_DAY: f64 = 0.7;
    /// Stretches that few labels missed are learned wrongly but never scored. That adds about this share of the error,
    /// over the labels of a class.
    pub(crate) const SCARCE_LABELS: f64 = 1.8;
}

/// Whether a model still fits.
pub(crate) mod check {
    /// The most rows of a class that are measured, and the quantiles of its noise floor and its usual shake.
    pub(crate) const BASELINE_ROWS: usize = 2000;
    pub(crate) const FLOOR_QUANTILE: f32 = 0.9;
    pub(crate) const USUAL_QUANTILES: [f32; 2] = [0.05, 0.95];
    /// A fault counts once it lasts this long, and a shift once the drive does. Stretches this near are one.
    pub(crate) const SHORTEST_FAULT_S: f64 = 2.0;
    pub(crate) const SHORTEST_DRIVE_S: f64 = 5.0;
    pub(crate) const BRIDGED_S: f64 = 1.0;
    /// A channel is dead with this share of repeats, and repeating with this share more than in training.
    pub(crate) const DEAD_SHARE: f32 = 0.99;
    pub(crate) const MORE_REPEATS: f32 = 0.3;
    pub(crate) const MOST_LOST: f32 = 0.02;
    /// How many times beyond training's range the speed, the shake and a noise floor may lie.
    pub(crate) const OTHER_SPEED: f32 = 1.2;
    pub(crate) const OTHER_SHAKE: f32 = 1.6;
    pub(crate) const HIGHER_FLOOR: f32 = 1.3;
    /// Ground is new at the first multiple of the novelty limit, in stretches of the first length that make up this
    /// share of the drive, or at the second in any stretch of the second.
    pub(crate) const STRANGE: [f32; 2] = [1.2, 4.0];
    pub(crate) const STRANGE_S: [f64; 2] = [8.0, 3.0];
    pub(crate) const STRANGE_SHARE: f64 = 0.1;
    /// Where the labelled ground varies much, the limit is many times the usual novelty. The first multiple is at least
    /// this share of that many.
    pub(crate) const VARIED_SHARE: f32 = 0.6;
}

pub(crate) mod suggestions {
    use super::PowerLaw;

    /// At least this many evenly spaced frames stand for the drive.
    pub(crate) const SITES: usize = 1500;
    /// Features are smoothed as for ground that lasts this long, which hides no short stretch.
    pub(crate) const DWELL: f32 = 30.0;
    /// Only the slowest directions are compared, as the rest is noise.
    pub(crate) const DIRECTIONS: usize = 16;
    /// A site that is surely wrong counts this much more than one that is surely right.
    pub(crate) const UNCERTAINTY_WEIGHT: f32 = 5.0;
    /// The worth of a frame, from the change of the features there.
    pub(crate) const STEADINESS: PowerLaw = PowerLaw { scale: 1.0, exponent: -0.3 };
    /// k-means takes at most this many evenly spaced frames, and passes over them.
    pub(crate) const CLUSTERED_ROWS: usize = 10_000;
    pub(crate) const CLUSTERING_PASSES: usize = 19;
}
