//! Classifies terrain from IMU vibration with very few labels.
