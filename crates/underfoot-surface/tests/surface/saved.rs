use underfoot_surface::{Classifier, TextureParams, simulated};

use crate::{RANDOM, answer};

#[test]
fn scores_are_bit_identical_after_saving_and_loading() {
    let (folder, photo) = (tempfile::tempdir().unwrap(), simulated::photo("wood", 9));
    let fitted = TextureParams::default().fit(&simulated::photo_set(2, 0), &RANDOM, &()).unwrap().classifier;
    fitted.save(folder.path().join("model")).unwrap();
    assert_eq!(answer(&Classifier::load(folder.path().join("model")).unwrap(), &photo), answer(&fitted, &photo));
}
