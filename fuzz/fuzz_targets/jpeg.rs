//! JPEG files, for inputs so small that they are decoded at a reduced size.
#![no_main]

use underfoot_surface::nn::Backbone;
use underfoot_surface::{Crop, Photo, Preparation};

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let photo = Photo::encoded(content);
    if photo.size().is_ok_and(|[width, height]| width * height < 1 << 16) {
        for side in [2, 4] {
            let preparation = Preparation::new(Backbone::MobileNetV2, side, Crop::CentreSquare).unwrap();
            _ = preparation.preparer().photo(&photo);
        }
    }
});
