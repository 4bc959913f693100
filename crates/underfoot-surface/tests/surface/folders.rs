use std::fs;
use std::path::Path;

use tempfile::TempDir;
use underfoot_surface::{Backbone, Error, PhotoSet, TextureParams, Weights, find_photos, simulated};

use crate::RANDOM;

fn folder(files: &[&str]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (seed, name) in (0..).zip(files) {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, simulated::photo("wood", seed).thumbnail(32).unwrap()).unwrap();
    }
    root
}

fn labels(set: &PhotoSet) -> Vec<&str> {
    set.labelled().iter().map(|(label, _)| label.as_str()).collect()
}

#[test]
fn stray_files_do_no_harm() {
    let strays =
        ["a/._1.jpg", "a/Thumbs.db", ".ipynb_checkpoints/1.jpg", "__MACOSX/a/1.jpg", "notes/x.txt", "cover.png"];
    let root = folder(&[&strays[..], &["a/1.JPG", "a/day 2/1.jpeg", "=b, c/1.png"]].concat());
    let set = PhotoSet::from_folder(root.path()).unwrap();
    assert_eq!(labels(&set), ["=b, c", "a", "a"]);
    assert_eq!(set.ignored().len(), 3);
}

#[test]
fn frames_are_listed_in_the_order_they_were_shot() {
    let names = ["f2.jpg", "f10.jpg", "t9.75.jpg", "t10.25.jpg", "t10.5.jpg"];
    let root = folder(&names);
    let photos = find_photos(root.path()).unwrap();
    assert_eq!(photos.iter().map(|photo| photo.path().and_then(Path::file_name).unwrap()).collect::<Vec<_>>(), names);
}

#[test]
fn an_unlabelled_folder_among_the_classes_is_not_a_class() {
    let root = folder(&["a/1.jpg", "b/1.jpg", "rest/1.jpg"]);
    let mut set = PhotoSet::from_folder(root.path()).unwrap();
    set.add_unlabelled_folder(root.path().join("a/../rest")).unwrap();
    assert_eq!((labels(&set), set.unlabelled().len()), (vec!["a", "b"], 1));
}

#[test]
fn a_folder_one_level_too_high_or_too_low_is_refused() {
    let root = folder(&["train/a/1.jpg", "train/b/1.jpg", "test/a/1.jpg"]);
    assert!(matches!(PhotoSet::from_folder(root.path()), Err(Error::SplitFolder(_))));
    assert!(matches!(PhotoSet::from_folder(root.path().join("train/a")), Err(Error::NoClassFolders(_))));
    assert!(matches!(PhotoSet::from_folder(root.path().join("gone")), Err(Error::Io { .. })));
    let one_class = PhotoSet::from_folder(root.path().join("test")).unwrap();
    assert!(matches!(TextureParams::default().fit(&one_class, &RANDOM, &()), Err(Error::Classes(_))));
}

#[test]
fn an_unreadable_photo_is_named() {
    let root = folder(&["a/1.jpg", "b/1.jpg"]);
    fs::write(root.path().join("b/broken.jpg"), "404").unwrap();
    let error = TextureParams::default().fit(&PhotoSet::from_folder(root.path()).unwrap(), &RANDOM, &()).unwrap_err();
    assert!(error.to_string().contains("broken.jpg: it is not a JPEG"), "{error}");
}

#[test]
fn missing_weights_say_which_file_goes_where() {
    let root = folder(&["vgg16.tv_in1k.safetensors"]);
    let weights = Weights::Folder(root.path().to_owned());
    let message = weights.load(Backbone::ResNet50, &()).unwrap_err().to_string();
    assert!(message.contains("/timm/resnet50.a1_in1k/resolve/"), "{message}");
    assert!(message.ends_with(root.path().join("resnet50.a1_in1k.safetensors").to_str().unwrap()), "{message}");
    assert!(matches!(weights.load(Backbone::Vgg16, &()), Err(Error::WrongWeights { .. })));
}
