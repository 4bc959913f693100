mod labelling;
mod layout;
mod photo;
mod picture;
mod terrain;

pub use self::labelling::{LabellingPage, Moment};
pub use self::photo::{Photo, PhotoReport};
pub use self::picture::Picture;
pub use self::terrain::TerrainReport;
