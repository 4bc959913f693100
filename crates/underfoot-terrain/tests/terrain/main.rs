//! The terrain classifier through its public interface, on simulated drives.

mod inputs;
mod live;
mod saving;
mod simulated;
mod suggesting;
mod training;
