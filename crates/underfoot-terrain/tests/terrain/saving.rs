use proptest::prelude::*;
use underfoot_terrain::{Drive, Label, Labels, Series, TerrainModel, TerrainParams, Timeline};

use crate::simulated::*;

/// Models that format version 1 wrote, fitted to `short_drive(1)`. Never write them again: they prove that old files open.
const VERSION_1: [&[u8]; 2] =
    [include_bytes!("../fixtures/adaptive-v1.model"), include_bytes!("../fixtures/paper-v1.model")];
/// Each one's right frames and total confidence along `short_drive(2)`, when it was written.
const ANSWERS: [(f64, f32); 2] = [(56.0, 55.967), (44.0, 49.2815)];

const SHORT: Route = &[("grass", 15), ("tiles", 15)];

fn short_drive(seed: u64) -> Drive {
    let values = samples(SHORT, seed).iter().flat_map(|row| [row[2], row[3]]).collect();
    let speed = Series::even(["speed"], (0..60).map(|step| 1.0 + 0.01 * (step % 3) as f32).collect(), 2.0).unwrap();
    Drive::new("simulated", Series::even(["az", "wx"], values, 100.0).unwrap()).with_extra(speed).unwrap()
}

fn total_confidence(timeline: &Timeline) -> f32 {
    rows(timeline).iter().map(|row| row.3).sum()
}

#[test]
fn scores_are_bit_identical_after_loading() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for params in [TerrainParams::default(), TerrainParams::paper()] {
        let drives = [short_drive(1)];
        let labels = Labels::new([Label::interval(2.0..6.0, "grass"), Label::interval(20.0..24.0, "tiles")], &drives);
        let model = params.fit(&drives, &labels.unwrap()).unwrap().model;
        model.save(&file).unwrap();
        let drive = short_drive(2);
        assert_eq!(TerrainModel::load(&file).unwrap().predict(&drive).unwrap(), model.predict(&drive).unwrap());
    }
}

#[test]
fn models_of_format_version_1_open_and_answer_as_they_did() {
    for (bytes, (right, confidence)) in VERSION_1.into_iter().zip(ANSWERS) {
        let timeline = TerrainModel::from_bytes(bytes).unwrap().predict(&short_drive(2)).unwrap();
        assert_eq!(accuracy(&timeline, SHORT), right / 59.0);
        approx::assert_abs_diff_eq!(total_confidence(&timeline), confidence, epsilon = 1e-2);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// The checksum is made right again, so that the checks behind it are what is tested.
    #[test]
    fn an_altered_model_is_refused_or_still_runs(kind in 0..2usize, early: bool, at: prop::sample::Index, byte: u8) {
        let mut bytes = VERSION_1[kind].to_vec();
        let end = bytes.len() - 4;
        bytes[at.index(if early { 300 } else { end })] = byte;
        prop_assert!(bytes == VERSION_1[kind] || TerrainModel::from_bytes(&bytes).is_err());
        let checksum = crc32fast::hash(&bytes[..end]);
        bytes[end..].copy_from_slice(&checksum.to_le_bytes());
        if let Ok(Ok(timeline)) = TerrainModel::from_bytes(&bytes).map(|model| model.predict(&short_drive(2))) {
            prop_assert!(rows(&timeline).iter().all(|row| (0.0..=1.0).contains(&row.3)));
        }
    }
}
