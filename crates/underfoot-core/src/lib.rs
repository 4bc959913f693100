//! Classes, predictions, calibration, smoothing, metrics and the model file shared by underfoot's classifiers.
