use std::path::PathBuf;

use underfoot_terrain::{IMU_CHANNELS, Up};

use crate::{AccelUnit, GyroUnit, Problem, TimeUnit};

/// Says how to read a log where the log itself does not. What is left at its default is recognised.
///
/// A column is named by its header, in any letter case, or by its number, counting from 1. In a bag, a field takes its
/// place, named by topic and path: `/imu/vector/x`.
///
/// ```no_run
/// use underfoot_logs::ReadOptions;
///
/// let options = ReadOptions {
///     with: vec!["wheels.csv".into()],
///     channels: vec!["imu".into(), "speed=velL".into()],
///     ..ReadOptions::default()
/// };
/// let drive = options.read("imu.csv")?.drive;
/// # Ok::<(), underfoot_logs::LogError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReadOptions {
    /// Which IMU, where there are several: a bag's topic, the text that its columns' names share, or the name that
    /// marks its rows.
    pub topic: Option<String>,
    /// The time column, or the two columns of whole seconds and nanoseconds.
    pub time: Vec<String>,
    /// The unit of the time column.
    pub time_unit: Option<TimeUnit>,
    /// The samples are evenly spaced at this rate. Their stamps are ignored.
    pub rate_hz: Option<f64>,
    /// The acceleration columns: x, y and z, or the vertical one alone.
    pub accel: Vec<String>,
    /// Their unit.
    pub accel_unit: Option<AccelUnit>,
    /// The angular rate columns: x, y and z, or the vertical one alone.
    pub gyro: Vec<String>,
    /// Their unit.
    pub gyro_unit: Option<GyroUnit>,
    /// Which way is up in the sensor's frame.
    pub up: Option<Up>,
    /// The `.msg` files of custom messages, for SQLite bags from before ROS 2 Iron, which do not define them.
    pub msg: Vec<PathBuf>,
    /// Further files of the same drive, on the same clock.
    pub with: Vec<PathBuf>,
    /// The channels to keep. Each is `imu` for all that the IMU has, one of [`IMU_CHANNELS`], a column, a topic's
    /// field such as `/joint_states/velocity/0`, or a bag's odometry as `speed` or `turn_rate`. `NAME=SOURCE` gives a
    /// column or field another name. The default is the IMU and everything in the files of [`with`](Self::with).
    pub channels: Vec<String>,
}

/// A channel beyond the IMU's that the options ask for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Extra<'a> {
    pub(crate) channel: &'a str,
    pub(crate) source: &'a str,
}

impl ReadOptions {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        let require = |valid: bool, option, needs| valid.then_some(()).ok_or(Problem::BadOption { option, needs });
        require(self.rate_hz.is_none_or(|rate| rate.is_finite() && rate > 0.0), "--rate", "a rate above 0 Hz")?;
        require(self.time.len() <= 2, "--time", "one column, or two for seconds and nanoseconds")?;
        require(matches!(self.accel.len(), 0 | 1 | 3), "--accel", "three columns, or the vertical one alone")?;
        require(matches!(self.gyro.len(), 0 | 1 | 3), "--gyro", "three columns, or the vertical one alone")?;
        let own_names = self.extras().all(|extra| !extra.channel.is_empty() && !IMU_CHANNELS.contains(&extra.channel));
        require(own_names, "--channels", "a new name before each =; --accel and --gyro name the IMU's columns")?;
        require(IMU_CHANNELS.iter().any(|channel| self.keeps(channel)), "--channels", "imu, or one of its channels")
    }

    pub(crate) fn extras(&self) -> impl Iterator<Item = Extra<'_>> {
        let extras = self.channels.iter().filter(|name| *name != "imu" && !IMU_CHANNELS.contains(&name.as_str()));
        extras.map(|name| {
            let (channel, source) = name.split_once('=').unwrap_or((name, name));
            Extra { channel, source }
        })
    }

    /// The axis of the first of a sensor's named columns. One alone lies along the up axis.
    pub(crate) fn first_axis(&self, columns: &[String]) -> usize {
        if columns.len() == 1 { self.up.unwrap_or_default().axis as usize } else { 0 }
    }

    pub(crate) fn keeps(&self, channel: &str) -> bool {
        self.channels.is_empty()
            || !IMU_CHANNELS.contains(&channel)
            || self.channels.iter().any(|name| name == channel || name == "imu")
    }
}

/// A name without what its spellings differ in: letter case, and `.`, `/` or brackets between its parts.
pub(crate) fn plain_name(name: &str) -> String {
    let parts = name.split(['.', '/', '[', ']']).map(str::trim).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("/").to_lowercase()
}
