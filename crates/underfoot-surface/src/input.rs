//! From a file or a camera buffer to the numbers that a network reads.

mod checked;
mod decode;
mod exposure;
mod frame;
mod jpeg;
mod photo;
mod photo_set;
mod pixel_format;
mod preparation;
mod resize;
mod view;

pub(crate) use checked::{CheckedPhotos, Example, Row};
pub(crate) use exposure::exposure;
pub use frame::{Frame, MAX_PIXELS};
pub use photo::Photo;
pub use photo_set::{PhotoSet, find_photos};
pub use pixel_format::PixelFormat;
pub(crate) use preparation::Parts;
pub use preparation::{Crop, Preparation, Preparer, Region};
pub(crate) use view::View;
