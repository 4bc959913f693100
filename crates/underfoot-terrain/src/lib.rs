//! Classifies terrain from IMU vibration with very few labels.

mod drive;
mod labels;

pub use drive::{Axis, Drive, DriveError, IMU_CHANNELS, Series, Up};
pub use labels::{Label, LabelError, Labels, LabelsError};
