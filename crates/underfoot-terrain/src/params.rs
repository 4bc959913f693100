use crate::PaperParams;

/// How terrain is learned.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// Uses every channel, and takes its settings from the drives and the labels.
    #[default]
    Adaptive,
    /// The method of Shi et al., on the vertical acceleration, with fixed settings.
    Paper(PaperParams),
}

/// A part of [`Method::Adaptive`] that can be switched off, to measure what it adds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Idea {
    /// Distances count the directions in which features change slowly.
    SlowMetric,
    /// Time edges weaken, and the class may switch, where the features jump.
    ChangeDetection,
    /// The labels say how long the ground lasts.
    EstimatedDwell,
    /// The LapSVM has a graph, and not only a kernel.
    Graph,
    /// A hidden Markov chain decodes the LapSVM's scores.
    Decoding,
    /// The robot's model learns from the whole labelled drive, and not only from the user's labels.
    PropagatedLabels,
    /// The robot's model and the second look at the drive discount the directions in which one class wanders.
    ClassMetric,
    /// The robot's model also learns from copies of the frames with more noise, other gains and lost samples.
    Perturbation,
    /// The robot's model may also use the shape of the waveform, where that helps on held-out stretches.
    Waveform,
    /// Ground that is unlike all labelled ground stays unknown.
    Reach,
    /// A class that lasts only a few frames is looked for frame by frame.
    BriefGround,
}

/// The settings of a terrain classifier. The defaults need no tuning.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct TerrainParams {
    pub(crate) method: Method,
    pub(crate) frame_s: f64,
    pub(crate) overlap: f64,
    pub(crate) rate_hz: Option<f64>,
    pub(crate) seed: u64,
    switched_off: Vec<Idea>,
}

impl Default for TerrainParams {
    fn default() -> Self {
        Self { method: Method::Adaptive, frame_s: 1.0, overlap: 0.5, rate_hz: None, seed: 0, switched_off: Vec::new() }
    }
}

impl TerrainParams {
    /// The method of Shi et al., with [`PaperParams::default`].
    pub fn paper() -> Self {
        Self::default().method(Method::Paper(PaperParams::default()))
    }

    /// The method; [`Method::Adaptive`] by default.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// The length of a frame in seconds and the share of it that the next frame repeats; 1 and 0.5 by default.
    pub fn frame(self, seconds: f64, overlap: f64) -> Self {
        Self { frame_s: seconds, overlap, ..self }
    }

    /// The rate that the model works at; by default that of the slowest drive that is needed. Faster samples are
    /// resampled.
    pub fn rate_hz(self, rate_hz: f64) -> Self {
        Self { rate_hz: Some(rate_hz), ..self }
    }

    /// The seed of every random choice; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Switches off one part of the adaptive method.
    pub fn without(mut self, idea: Idea) -> Self {
        self.switched_off.push(idea);
        self
    }

    pub(crate) fn uses(&self, idea: Idea) -> bool {
        !self.switched_off.contains(&idea)
    }
}
