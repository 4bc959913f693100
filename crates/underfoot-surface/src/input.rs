//! From a file or a camera buffer to the numbers that a network reads.

mod decode;
mod frame;
mod photo;
mod photo_set;
mod preparation;
mod resize;
mod survey;
mod view;

pub use frame::{Frame, MAX_PIXELS, PixelFormat};
pub use photo::Photo;
pub use photo_set::{PhotoSet, find_photos};
pub use preparation::{Framing, Preparation, Preparer, Region};
pub(crate) use survey::{Row, Survey};
pub(crate) use view::View;
