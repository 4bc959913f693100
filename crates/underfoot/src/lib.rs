//! Tells a mobile robot what ground it is on, from its IMU, its camera or both, after very few labels.
//!
//! ```
//! # #[cfg(feature = "terrain")] {
//! use underfoot::terrain::{Drive, Label, Labels, Series, TerrainParams};
//!
//! // A simulated minute at 100 Hz, smooth and then rough.
//! let shake = |i: u32| (f64::from(i).powi(2).sin() * if i < 3000 { 0.5 } else { 2.0 }) as f32;
//! let drives = [Drive::new("drive", Series::even(["az"], (0..6000).map(|i| 9.8 + shake(i)).collect(), 100.0)?)];
//! let labels = Labels::new([Label::moment(5.0, "asphalt"), Label::moment(50.0, "gravel")], &drives)?;
//!
//! let trained = TerrainParams::default().fit(&drives, &labels)?;
//! let (_state, ground) = trained.timelines[0].iter().nth(70).unwrap().prediction.parts();
//! assert_eq!(ground.label, "gravel");
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What both classifiers share is at the root. Each module is a crate of its own, behind a cargo feature:
//!
//! | Feature | Adds |
//! |---|---|
//! | `terrain` (default) | `terrain` and `vibration`: ground from an IMU |
//! | `logs` | `logs`: delimited text and label files |
//! | `mcap`, `sqlite`, `ros1`, or all as `bags` | ROS bags in `logs` |
//! | `surface` | `surface`: ground from photos |
//! | `hub` | The download of pretrained weights in `surface` |
//! | `onnx` | The export of networks and photo models |
//! | `report` | `report`: plots and HTML pages |
//! | `lapsvm`, `nn`, `optim` | `graph` and `lapsvm`, `nn` or `optim` alone |

pub use underfoot_core::*;
#[cfg(feature = "lapsvm")]
pub use underfoot_graph as graph;
#[cfg(feature = "lapsvm")]
pub use underfoot_lapsvm as lapsvm;
#[cfg(feature = "logs")]
pub use underfoot_logs as logs;
#[cfg(feature = "nn")]
pub use underfoot_nn as nn;
#[cfg(feature = "optim")]
pub use underfoot_optim as optim;
#[cfg(feature = "report")]
pub use underfoot_report as report;
#[cfg(feature = "surface")]
pub use underfoot_surface as surface;
#[cfg(feature = "terrain")]
pub use underfoot_terrain as terrain;
#[cfg(feature = "terrain")]
pub use underfoot_vibration as vibration;

/// The README's program is a test.
#[cfg(all(doctest, feature = "terrain"))]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
