use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use underfoot_surface::{Classifier, TextureParams, simulated};

use crate::{RANDOM, answer};

/// Release 0.1.0 trained these on simulated floors, from MobileNetV2's first three blocks with random weights.
/// Never write them again.
fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}-v1.model", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn models_of_the_first_release_still_open_and_answer_the_same() {
    // The second is quantised, and runs in integers only on some processors.
    for (name, expected, tolerance) in
        [("texture", [0.0187, 0.0161, 0.9652], 1e-3), ("fine-tuned", [0.1356, 0.0532, 0.8112], 0.03)]
    {
        let (_, probabilities) =
            answer(&Classifier::from_bytes(&fixture(name)).unwrap(), &simulated::photo("wood", 500));
        approx::assert_abs_diff_eq!(probabilities[..], expected[..], epsilon = tolerance);
    }
}

#[test]
fn scores_are_bit_identical_after_saving_and_loading() {
    let (folder, photo) = (tempfile::tempdir().unwrap(), simulated::photo("wood", 9));
    let fitted = TextureParams::default().fit(&simulated::photo_set(2, 0), &RANDOM, &()).unwrap().classifier;
    fitted.save(folder.path().join("model")).unwrap();
    assert_eq!(answer(&Classifier::load(folder.path().join("model")).unwrap(), &photo), answer(&fitted, &photo));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_altered_model_is_refused_or_sound_even_with_a_matching_checksum(
        name in prop::sample::select(vec!["texture", "fine-tuned"]),
        (place, flip) in (0.0..1.0_f64, 1..=255_u8),
    ) {
        let mut bytes = fixture(name);
        let body = bytes.len() - 4;
        // Cubing favours the start, where there are sizes rather than weights.
        bytes[(place.powi(3) * body as f64) as usize] ^= flip;
        prop_assert!(Classifier::from_bytes(&bytes).is_err());
        let checksum = crc32fast::hash(&bytes[..body]);
        bytes[body..].copy_from_slice(&checksum.to_le_bytes());
        if let Ok(classifier) = Classifier::from_bytes(&bytes)
            && let Ok(prediction) = classifier.predictor().photo(&simulated::photo("wood", 0))
        {
            prop_assert!((prediction.parts().1.probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-4);
        }
    }
}
