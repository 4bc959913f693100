//! Reads IMU logs, ROS bags and label files into drives.
