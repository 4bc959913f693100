//! Simulated floors, for examples and tests that have no real photos. They are far easier than real ones.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;

use crate::{Frame, Photo, PhotoSet, PixelFormat};

/// The surfaces that can be simulated.
pub const CLASSES: [&str; 3] = ["carpet", "tiles", "wood"];
/// The width and height of a simulated photo.
pub const SIDE: usize = 96;

/// The RGB pixels of a floor with a random heading, scale and tint. A name that is not among [`CLASSES`] gives a
/// plain wall.
pub fn pixels(class: &str, seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let (sine, cosine) = (PI * rng.f32()).sin_cos();
    let period = 18.0 + 12.0 * rng.f32();
    let tint = [(); 3].map(|()| 130.0 + 40.0 * rng.f32());
    let mut pixels = Vec::with_capacity(3 * SIDE * SIDE);
    for (x, y) in (0..SIDE * SIDE).map(|pixel| ((pixel % SIDE) as f32, (pixel / SIDE) as f32)) {
        let (along, across) = ((x * cosine + y * sine) / period, (y * cosine - x * sine) / period);
        let shade = match class {
            "carpet" => 0.6 + 0.8 * rng.f32(),
            "tiles" if along.rem_euclid(1.0).min(across.rem_euclid(1.0)) < 0.12 => 0.4,
            "tiles" => 1.3,
            "wood" => 0.9 + 0.15 * (3.0 * TAU * across + (2.0 * along).sin()).sin(),
            _ => 1.0,
        };
        let noise = 6.0 * (rng.f32() - 0.5);
        pixels.extend(tint.map(|colour| (colour * shade + noise) as u8));
    }
    pixels
}

/// [`pixels`] as a photo.
pub fn photo(class: &str, seed: u64) -> Photo {
    Frame::new(&pixels(class, seed), SIDE, SIDE, PixelFormat::Rgb).expect("the pixels fill the square").into()
}

/// `per_class` labelled photos of each class, with the seeds from `first_seed` on.
pub fn photo_set(per_class: usize, first_seed: u64) -> PhotoSet {
    let mut set = PhotoSet::default();
    for (number, class) in (0..).zip(CLASSES.into_iter().cycle().take(per_class * CLASSES.len())) {
        set.push(class, photo(class, first_seed.wrapping_add(number)));
    }
    set
}
