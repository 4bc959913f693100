//! A small, fast CPU engine that runs and trains convolutional networks.
