use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use underfoot_core::{Amount, Progress};
use underfoot_surface::optim::{OptimizerParams, Sgd};
use underfoot_surface::*;

use crate::{RANDOM, answer, short};

/// Earlier releases trained these on simulated floors, from MobileNetV2's first blocks with random weights, and gave the
/// answers beside them. A name ends in its file format. Never write them again.
fn fixture(name: &str, extension: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}.{extension}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Each kind of floor, a plain wall, a covered lens, and wood again.
fn video() -> Vec<Photo> {
    let floors = ["carpet", "tiles", "wood", "wall"].into_iter().flat_map(|class| [class; 4]);
    let covered = Frame::new(&[4; 64 * 48], 64, 48, PixelFormat::Grey).unwrap().into();
    floors
        .zip(500..)
        .map(|(class, seed)| simulated::photo(class, seed))
        .chain([covered, simulated::photo("wood", 9)])
        .collect()
}

/// A line of the answers is a photo's state and probabilities, then those of the video at 10 Hz.
#[test]
fn models_of_earlier_releases_open_and_answer_as_they_did() {
    // The second is quantised, and runs in integers only on some processors.
    for (name, tolerance) in [("texture-v1", 5e-4), ("fine-tuned-v1", 0.05), ("texture-v2", 5e-4)] {
        let migrated = Classifier::from_bytes(&fixture(name, "model")).unwrap();
        let answers = String::from_utf8(fixture(name, "txt")).unwrap();
        assert_eq!(answers.lines().count(), video().len());
        for classifier in [Classifier::from_bytes(&migrated.to_bytes().unwrap()).unwrap(), migrated] {
            let (mut predictor, mut smoother) = (classifier.predictor(), classifier.video_smoother());
            for ((photo, line), frame) in video().iter().zip(answers.lines()).zip(0..) {
                let alone = predictor.photo(photo).unwrap();
                let smoothed = smoother.update(f64::from(frame) / 10.0, alone).unwrap();
                let stored = line.strip_prefix(&format!("{} ", alone.parts().0)).expect(line);
                let stored: Vec<f32> = stored.split(' ').map(|number| number.parse().unwrap()).collect();
                let found = [alone, smoothed].map(|prediction| prediction.parts().1.probabilities).concat();
                approx::assert_abs_diff_eq!(found[..], stored[..], epsilon = tolerance);
            }
        }
    }
}

#[test]
fn a_checkpoint_of_format_version_1_is_resumed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let fit = |checkpoint: Option<&std::path::Path>, progress: &dyn Progress| {
        let mut params = FineTuneParams::paper();
        params.optimizer = OptimizerParams::new(Sgd::default().into());
        (params.side, params.epochs, params.validation) = (Some(32), 3, Validation::OneIn(3));
        params.first_trainable = Some("head.logits".into());
        params.checkpoint = checkpoint.map(Into::into);
        params.fit(&simulated::photo_set(3, 0), &short("blocks.0.0"), progress).unwrap().epochs
    };
    let unbroken = fit(None, &());
    // Release 0.1.0 wrote it after two of these epochs.
    std::fs::write(&file, fixture("checkpoint-v1", "model")).unwrap();
    let not_again = |stage: &str, _, _| assert!(!stage.starts_with("Epoch 1") && !stage.starts_with("Epoch 2"));
    approx::assert_abs_diff_eq!(fit(Some(file.path()), &not_again)[2].loss, unbroken[2].loss, epsilon = 1e-4);
}

#[test]
fn scores_are_bit_identical_after_saving_and_loading() {
    let (folder, photo) = (tempfile::tempdir().unwrap(), simulated::photo("wood", 9));
    let fitted = TextureParams::default().fit(&simulated::photo_set(2, 0), &RANDOM, &()).unwrap().classifier;
    fitted.save(folder.path().join("model")).unwrap();
    assert_eq!(answer(&Classifier::load(folder.path().join("model")).unwrap(), &photo), answer(&fitted, &photo));
}

#[test]
fn a_model_records_its_photos_and_a_preparation_is_checked_by_serde() {
    let fitted =
        TextureParams::default().fit(&simulated::photo_set(2, 0), &short("blocks.0.0"), &()).unwrap().classifier;
    let loaded = Classifier::from_bytes(&fitted.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.provenance().labelled["wood"], Amount::Photos(2));
    let saved = serde_json::to_string(loaded.preparation()).unwrap().replace("128", "0");
    assert!(serde_json::from_str::<Preparation>(&saved).unwrap_err().to_string().contains("the input size is 0"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_altered_model_is_refused_or_sound_even_with_a_matching_checksum(
        name in prop::sample::select(vec!["texture-v1", "fine-tuned-v1", "texture-v2"]),
        migrated: bool,
        (place, flip) in (0.0..1.0_f64, 1..=255_u8),
    ) {
        let mut bytes = fixture(name, "model");
        if migrated {
            bytes = Classifier::from_bytes(&bytes).unwrap().to_bytes().unwrap();
        }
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
