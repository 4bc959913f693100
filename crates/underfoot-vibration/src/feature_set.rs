use serde::{Deserialize, Serialize};

// These types are saved in models by position: add variants at the end, and never reorder them.

/// A list of features over named channels. It is plain data, to be saved with a model and given to an
/// [`Extractor`](crate::Extractor), which checks it.
///
/// A row of features follows the order of the list, and within an entry the order of its channels.
///
/// ```
/// use underfoot_vibration::{Channel, Extractor, FeatureKind, FeatureSet, Framing, Statistic};
///
/// let set = FeatureSet::new(["ax", "az"].map(Channel::new))
///     .with(FeatureKind::LogBandPowers { edges_hz: vec![0.0, 10.0, 50.0], floor: 1e-10 }, [1])
///     .with(Statistic::Kurtosis, 0..2)
///     .with(FeatureKind::Correlations, 0..2);
/// let extractor = Extractor::new(&set, Framing::new(100.0, 100, 50)?)?;
/// assert_eq!(
///     extractor.names(),
///     ["az.log_power_0-10hz", "az.log_power_10-50hz", "ax.kurtosis", "az.kurtosis", "ax.correlation_az"]
/// );
/// # Ok::<(), underfoot_vibration::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureSet {
    /// The channels of a frame, in order.
    pub channels: Vec<Channel>,
    /// What to compute.
    pub features: Vec<Feature>,
    /// The window of the power spectrum.
    pub taper: Taper,
}

impl FeatureSet {
    /// An empty list over `channels`, with a Hann taper.
    pub fn new(channels: impl IntoIterator<Item = Channel>) -> Self {
        Self { channels: channels.into_iter().collect(), features: Vec::new(), taper: Taper::Hann }
    }

    /// Adds one kind of feature on some channels, numbered from 0.
    #[must_use]
    pub fn with(mut self, kind: impl Into<FeatureKind>, channels: impl IntoIterator<Item = usize>) -> Self {
        self.features.push(Feature { kind: kind.into(), channels: channels.into_iter().collect() });
        self
    }

    /// Adds the ten time features of Shi et al., [`Statistic::PAPER`].
    #[must_use]
    pub fn with_paper_time(self, channels: impl IntoIterator<Item = usize> + Clone) -> Self {
        Statistic::PAPER.into_iter().fold(self, |set, statistic| set.with(statistic, channels.clone()))
    }

    /// Adds the frequency features of Shi et al.: every second FFT magnitude, 33 of them for 100 samples.
    #[must_use]
    pub fn with_paper_spectrum(self, channels: impl IntoIterator<Item = usize>) -> Self {
        self.with(FeatureKind::Magnitudes { size: None, step: 2 }, channels)
    }
}

/// One signal of a frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// The start of its features' names.
    pub name: String,
    /// Subtracted from every sample.
    pub offset: f32,
}

impl Channel {
    /// A channel with no offset.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), offset: 0.0 }
    }

    /// Removes gravity, or any other constant that the sensor reads at rest.
    #[must_use]
    pub fn offset(self, offset: f32) -> Self {
        Self { offset, ..self }
    }
}

/// One entry of a [`FeatureSet`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    /// What to compute.
    pub kind: FeatureKind,
    /// The channels to compute it on.
    pub channels: Vec<usize>,
}

/// What can be computed from a frame.
///
/// The *power spectrum* is that of the frame less its mean, times the [`Taper`], padded with zeros to a power of two.
/// It is one-sided, includes the Nyquist bin, and sums to the mean square.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FeatureKind {
    /// One number a channel.
    Statistic(Statistic),
    /// `|A_k|` for `k = 0, step, 2 step, .. <= size / 2`, where `A` is the unscaled DFT of the frame padded with zeros.
    /// There is no taper, and the mean stays in.
    Magnitudes {
        /// The length of the DFT, at least that of the frame. `None` is the next power of two.
        size: Option<usize>,
        /// The distance between the bins that are kept.
        step: usize,
    },
    /// `ln(power + floor)` between each two neighbouring edges. A bin of the power spectrum that an edge cuts is shared
    /// in proportion, so a band may be narrower than a bin.
    LogBandPowers {
        /// Rising frequencies, one more than there are bands.
        edges_hz: Vec<f64>,
        /// A small positive power, which keeps the logarithm of silence finite.
        floor: f32,
    },
    /// Pearson's correlation of each pair of the channels: (0, 1), (0, 2), .., (1, 2), .. It is 0 if one is constant.
    Correlations,
}

impl From<Statistic> for FeatureKind {
    fn from(statistic: Statistic) -> Self {
        Self::Statistic(statistic)
    }
}

/// One number from the `m` samples `a` of a channel, less its offset. `c` is `a` less its mean.
///
/// A ratio whose divisor is zero, as in a constant frame, is 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Statistic {
    /// How often `a[i] a[i - 1] < 0`.
    SignChanges,
    /// `sum(a) / m`.
    Mean,
    /// How often `c[i] c[i - 1] < 0`.
    MeanCrossings,
    /// `sum(c^2) / m`.
    Variance,
    /// `sum(c[i] c[i + lag]) / ((m - lag) variance)`.
    Autocorrelation {
        /// In samples, below `m`.
        lag: usize,
    },
    /// The largest sample.
    Max,
    /// The smallest sample.
    Min,
    /// `sqrt(sum(a^2))`.
    L2Norm,
    /// `sum(|a|)`.
    L1Norm,
    /// `m (max - min) / sum(|a|)`. Shi et al. print a root over the sum, which would make it depend on the unit.
    ImpulseFactor,
    /// The excess kurtosis, `sum(c^4) / (m variance^2) - 3`.
    Kurtosis,
    /// `sum(c^3) / (m variance^1.5)`.
    Skewness,
    /// `sqrt(variance)`.
    Deviation,
    /// `ln(variance + 1e-12)`.
    LogVariance,
    /// `ln(kurtosis + 3)`, which one bump moves far less than the kurtosis.
    LogKurtosis,
    /// The sum of the power spectrum.
    Power,
    /// The mean frequency of the power spectrum, in Hz.
    SpectralCentroid,
}

impl Statistic {
    /// The time features of Shi et al., "Laplacian Support Vector Machine for Vibration-Based Robotic Terrain
    /// Classification", in their order.
    pub const PAPER: [Self; 10] = [
        Self::SignChanges,
        Self::Mean,
        Self::MeanCrossings,
        Self::Variance,
        Self::Autocorrelation { lag: 1 },
        Self::Max,
        Self::Min,
        Self::L2Norm,
        Self::ImpulseFactor,
        Self::Kurtosis,
    ];

    pub(crate) fn name(self) -> String {
        let name = match self {
            Self::Autocorrelation { lag } => return format!("autocorrelation_{lag}"),
            Self::SignChanges => "sign_changes",
            Self::Mean => "mean",
            Self::MeanCrossings => "mean_crossings",
            Self::Variance => "variance",
            Self::Max => "max",
            Self::Min => "min",
            Self::L2Norm => "l2_norm",
            Self::L1Norm => "l1_norm",
            Self::ImpulseFactor => "impulse_factor",
            Self::Kurtosis => "kurtosis",
            Self::Skewness => "skewness",
            Self::Deviation => "deviation",
            Self::LogVariance => "log_variance",
            Self::LogKurtosis => "log_kurtosis",
            Self::Power => "power",
            Self::SpectralCentroid => "spectral_centroid",
        };
        name.to_owned()
    }
}

/// The window that a frame of `m` samples is multiplied by before its power spectrum is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Taper {
    /// All ones.
    None,
    /// `sin^2(pi (i + 1/2) / m)`: symmetric, with no sample weighted zero.
    Hann,
}
