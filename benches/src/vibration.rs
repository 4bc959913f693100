//! The feature sets that the vibration benchmarks time.

use underfoot::vibration::{Bands, Channel, FeatureKind, FeatureSet, STANDARD_GRAVITY, Statistic, Taper};

/// The paper's time and frequency features of the vertical acceleration.
pub fn paper_features() -> FeatureSet {
    FeatureSet::new([Channel::new("az").offset(STANDARD_GRAVITY)]).with_paper_time([0]).with_paper_spectrum([0])
}

/// Band powers, coherences, moments and envelopes of six channels, as the default terrain classifier uses.
pub fn six_channel_features() -> FeatureSet {
    let wide = Bands::Warped { count: 4, exponent: 1.3 };
    let kinds = [
        FeatureKind::LogBandPowers(Bands::Warped { count: 10, exponent: 1.5 }),
        FeatureKind::LogBandPowers(wide.clone()),
        FeatureKind::MeanLogPowers(wide.clone()),
        FeatureKind::Coherences { bands: wide, ridge: 0.05 },
        Statistic::LogVariance.into(),
        Statistic::LogKurtosis.into(),
        FeatureKind::Difference(Statistic::LogVariance),
        FeatureKind::Difference(Statistic::LogKurtosis),
        FeatureKind::Envelope { parts: 10 },
    ];
    let set = FeatureSet::new(["wx", "wy", "wz", "ax", "ay", "az"].map(Channel::new)).taper(Taper::Sine);
    kinds.into_iter().fold(set, |set, kind| set.with(kind, 0..6))
}
