//! Gradient-descent optimizers on plain slices.
