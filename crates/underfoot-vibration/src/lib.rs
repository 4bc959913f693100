//! Turns time-stamped sensor samples into frames and vibration features.
