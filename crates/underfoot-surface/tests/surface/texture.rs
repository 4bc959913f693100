use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;

use underfoot_core::{Prediction, State};
use underfoot_surface::*;

use crate::{accuracy, answer, on_threads, short};

fn fit(photos: &PhotoSet, change: impl FnOnce(&mut TextureParams)) -> SurfaceFit {
    let mut params = TextureParams::default();
    params.effort = Effort::Fast;
    change(&mut params);
    params.fit(photos, &short("blocks.3.3"), &()).unwrap()
}

fn few_labels() -> PhotoSet {
    let mut photos = simulated::photo_set(3, 0);
    simulated::photo_set(20, 100).labelled().iter().for_each(|(_, photo)| photos.push_unlabelled(photo.clone()));
    photos
}

static FIT: LazyLock<SurfaceFit> = LazyLock::new(|| fit(&few_labels(), |_| ()));

#[test]
fn three_labels_a_class_are_enough_for_simulated_floors() {
    assert!(accuracy(&FIT.classifier, &simulated::photo_set(20, 1_000)) > 0.95);
    assert_eq!(FIT.unlabelled, 60);
    assert!(FIT.without_dinov2.is_some());
    assert_eq!(FIT.trials.iter().filter(|trial| trial.chosen).count(), 1);
}

#[test]
fn a_taught_model_and_its_judge_answer_the_same_after_saving() {
    let loaded = Classifier::from_bytes(&FIT.classifier.to_bytes().unwrap()).unwrap();
    for photo in ["carpet", "tiles", "wood", "wall"].map(|class| simulated::photo(class, 9)) {
        assert_eq!(answer(&loaded, &photo), answer(&FIT.classifier, &photo));
    }
}

#[test]
fn unlabelled_photos_that_lack_a_class_do_not_crowd_it_out() {
    let mut photos = simulated::photo_set(3, 0);
    for (seed, class) in (100..160).zip(["carpet", "tiles"].into_iter().cycle()) {
        photos.push_unlabelled(simulated::photo(class, seed));
    }
    assert!(accuracy(&fit(&photos, |_| ()).classifier, &simulated::photo_set(20, 1_000)) > 0.95);
}

#[test]
fn the_model_is_the_same_on_any_number_of_threads() {
    for threads in [1, 3] {
        let again = on_threads(threads, || fit(&few_labels(), |_| ()));
        assert!(again.classifier.to_bytes().unwrap() == FIT.classifier.to_bytes().unwrap());
    }
}

#[test]
fn a_covered_lens_and_a_wall_are_unknown() {
    let dark = Frame::new(&[4; 64 * 48], 64, 48, PixelFormat::Grey).unwrap();
    let mut predictor = FIT.classifier.predictor();
    assert!(matches!(predictor.frame(dark), Ok(Prediction::Unknown(estimate)) if estimate.confidence < 0.3));
    assert_eq!(answer(&FIT.classifier, &simulated::photo("wall", 0)).0, State::Unknown);
    assert_eq!(answer(&FIT.classifier, &simulated::photo("wood", 2_000)).0, State::Ok);
}

#[test]
fn a_frame_a_batch_and_a_threaded_predictor_agree() {
    let (pixels, photo) = (simulated::pixels("tiles", 7), simulated::photo("tiles", 7));
    let frame = Frame::new(&pixels, simulated::SIDE, simulated::SIDE, PixelFormat::Rgb).unwrap();
    let (batch, failures) = FIT.classifier.predict_readable(&[Photo::encoded([]), photo], &()).unwrap();
    assert!(matches!(failures[..], [(0, Error::Photo { .. })]));
    assert_eq!(batch.get(0).unwrap(), FIT.classifier.predictor_for_threads(2).frame(frame).unwrap());
}

#[test]
fn one_photo_a_class_and_copies_can_be_trained_on() {
    let mut photos = simulated::photo_set(1, 0);
    photos.push("carpet", simulated::photo("carpet", 0));
    photos.push_unlabelled(simulated::photo("carpet", 0));
    let fit = fit(&photos, |_| ());
    assert_eq!(accuracy(&fit.classifier, &photos), 1.0);
    assert!(fit.held_out.photos.is_empty(), "a copy must not vouch for its original");
}

#[test]
fn a_near_copy_does_not_vouch_for_its_original() {
    let mut photos = PhotoSet::default();
    for (class, brighter) in simulated::CLASSES.into_iter().flat_map(|class| (0..5).map(move |step| (class, step))) {
        let pixels: Vec<u8> = simulated::pixels(class, 0).iter().map(|level| level.saturating_add(brighter)).collect();
        photos.push(class, Frame::new(&pixels, simulated::SIDE, simulated::SIDE, PixelFormat::Rgb).unwrap().into());
    }
    let fit = fit(&photos, |_| ());
    assert!(fit.held_out.photos.is_empty(), "{}", fit.held_out.confusion);
    assert_eq!(fit.classifier.provenance().expected, None);
}

#[test]
fn a_large_class_crowds_out_neither_the_others_nor_their_share_of_the_estimate() {
    let mut photos = simulated::photo_set(5, 0);
    (100..250).for_each(|seed| photos.push("tiles", simulated::photo("tiles", seed)));
    let fit = fit(&photos, |_| ());
    assert!(accuracy(&fit.classifier, &simulated::photo_set(20, 1_000)) > 0.95);
    let expected = fit.classifier.provenance().expected.unwrap();
    assert!(expected.low < 0.9, "five photos of a class cannot promise {expected:?}");
}

#[test]
fn the_accurate_model_runs_dinov2_beside_the_texture() {
    let (photos, params) = (simulated::photo_set(2, 0), TextureParams::default().effort(Effort::Accurate));
    let fit = params.fit(&photos, &crate::RANDOM, &()).unwrap();
    let loaded = Classifier::from_bytes(&fit.classifier.to_bytes().unwrap()).unwrap();
    assert!(loaded.has_dinov2() && loaded.is_quantised() && fit.without_dinov2.is_none());
    let photo = simulated::photo("wood", 50);
    assert_eq!(answer(&loaded, &photo), answer(&fit.classifier, &photo));
    assert_eq!(accuracy(&loaded, &photos), 1.0);
}

#[test]
fn evaluation_counts_unknown_as_not_right_and_keeps_new_ground_apart() {
    let mut photos = PhotoSet::default();
    photos.push("wall", simulated::photo("wall", 0));
    assert!(matches!(FIT.classifier.evaluate(&photos, &()), Err(Error::NoKnownClass(_))));
    photos.push("wood", simulated::photo("wood", 2_000));
    photos.push("wood", simulated::photo("wall", 1));
    let evaluation = FIT.classifier.evaluate(&photos, &()).unwrap();
    assert_eq!((evaluation.accuracy, evaluation.unknown, evaluation.new_ground["wall"]), (0.5, 0.5, 1.0));
}

#[test]
fn labelled_photos_beyond_the_sample_still_count() {
    let (mut photos, mut rng) = (PhotoSet::default(), fastrand::Rng::with_seed(0));
    for (label, levels) in [("dark", 40..110), ("light", 150..220)].into_iter().cycle().take(3_100) {
        let pixels = [(); 16].map(|()| rng.u8(levels.clone()));
        photos.push(label, Frame::new(&pixels, 4, 4, PixelFormat::Grey).unwrap().into());
    }
    let fit = TextureParams::default().fit(&photos, &short("blocks.0.0"), &()).unwrap();
    assert_eq!((fit.held_out.photos.len(), accuracy(&fit.classifier, &photos)), (3_000, 1.0));
}

#[test]
fn photos_that_are_all_the_same_give_even_odds() {
    let (mut photos, blank) = (PhotoSet::default(), Photo::from(Frame::new(&[0], 1, 1, PixelFormat::Grey).unwrap()));
    ["a", "b"].into_iter().for_each(|label| photos.push(label, blank.clone()));
    approx::assert_abs_diff_eq!(answer(&fit(&photos, |_| ()).classifier, &blank).1[0], 0.5, epsilon = 0.01);
}

#[test]
fn the_region_is_saved_with_the_model() {
    let stack = |top, bottom| {
        let pixels = [simulated::pixels(top, 5), simulated::pixels(bottom, 5)].concat();
        Photo::from(Frame::new(&pixels, simulated::SIDE, 2 * simulated::SIDE, PixelFormat::Rgb).unwrap())
    };
    let lower_half = Crop::Region(Region::new(0.0, 0.5, 1.0, 0.5).unwrap());
    let bytes = fit(&simulated::photo_set(2, 0), |params| params.crop = lower_half).classifier.to_bytes().unwrap();
    let loaded = Classifier::from_bytes(&bytes).unwrap();
    assert_eq!(answer(&loaded, &stack("carpet", "wood")), answer(&loaded, &stack("tiles", "wood")));
}

#[test]
fn quantising_shrinks_the_file_and_keeps_the_labels() {
    let small = fit(&few_labels(), |params| params.quantise = true).classifier.to_bytes().unwrap();
    assert!(3 * small.len() < 2 * FIT.classifier.to_bytes().unwrap().len());
    assert!(accuracy(&Classifier::from_bytes(&small).unwrap(), &simulated::photo_set(20, 1_000)) > 0.95);
}

#[test]
fn video_rides_out_a_glitch_and_a_covered_lens_but_follows_a_change() {
    let classes = FIT.classifier.classes();
    let mut video = VideoSmoother::new(classes);
    let (carpet, wood) = ([0.9, 0.05, 0.05], [0.05, 0.05, 0.9]);
    let script = [(10, carpet, State::Ok), (1, wood, State::Ok), (30, wood, State::Unknown), (15, wood, State::Ok)];
    let (mut time, mut ends) = (0.0, Vec::new());
    for (frames, probabilities, state) in script {
        let step = |_| {
            time += 1.0 / 30.0;
            let (state, estimate) =
                video.update(time, Prediction::new(classes, &probabilities, state).unwrap()).unwrap().parts();
            (state, estimate.class)
        };
        ends.extend((0..frames).map(step).collect::<Vec<_>>().pop());
    }
    assert_eq!(ends, [(State::Ok, 0), (State::Ok, 0), (State::Unknown, 0), (State::Ok, 2)]);
}

#[test]
fn spellings_of_a_class_are_one_class() {
    let mut photos = simulated::photo_set(1, 0);
    photos.push("WOOD ", simulated::photo("wood", 9));
    assert_eq!(fit(&photos, |_| ()).classifier.classes().names(), simulated::CLASSES);
}

#[test]
fn training_and_prediction_can_be_cancelled() {
    let (photos, weights, cancelled) = (simulated::photo_set(2, 0), short("blocks.0.0"), AtomicBool::new(true));
    assert!(matches!(TextureParams::default().fit(&photos, &weights, &cancelled), Err(Error::Cancelled(_))));
    assert!(matches!(FineTuneParams::default().fit(&photos, &weights, &cancelled), Err(Error::Cancelled(_))));
    assert!(matches!(FIT.classifier.predict(&[simulated::photo("wood", 0)], &cancelled), Err(Error::Cancelled(_))));
}
