//! Tells a mobile robot what ground it is on, from its IMU, its camera or both.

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
