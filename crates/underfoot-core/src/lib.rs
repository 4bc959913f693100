//! What underfoot's classifiers share: classes, predictions, calibration, smoothing over time, splits, metrics,
//! the model file and the progress hook.
//!
//! ```
//! use underfoot_core::{Classes, Prediction, Smoother, Smoothing, State};
//!
//! let classes = Classes::new(["grass", "gravel"])?;
//! let mut smoother = Smoother::new(Smoothing::new(20.0, 1.0)?, classes.len());
//! for (time, frame) in [(0.0, [0.9, 0.1]), (1.0, [0.9, 0.1]), (2.0, [0.4, 0.6])] {
//!     smoother.update(time, &frame);
//! }
//! // One doubtful frame does not change the label.
//! let Prediction::Ok(ground) = Prediction::new(&classes, smoother.probabilities(), State::Ok) else { panic!() };
//! assert_eq!(ground.label, "grass");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod atomic;
mod calibration;
mod classes;
mod fusion;
mod metrics;
pub mod model_file;
mod prediction;
mod progress;
mod smoothing;
pub mod split;
pub mod spreadsheet;

pub use atomic::write_atomically;
pub use calibration::{Temperature, calibration_error, softmax};
pub use classes::{Classes, ClassesError};
pub use fusion::{Fusion, FusionSource};
pub use metrics::Confusion;
pub use prediction::{Estimate, Prediction, Predictions, State, best_class};
pub use progress::Progress;
pub use smoothing::{Smoother, Smoothing, SmoothingError};
