//! Every optimizer against its peers, its equations and its promises.

mod contract;
mod trajectories;
