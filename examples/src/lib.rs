//! What the examples share.

#[cfg(feature = "terrain")]
pub mod terrain;
