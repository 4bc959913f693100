//! Reads the logs that robots and phones record, and label files, into [`underfoot_terrain::Drive`]s.
//!
//! A reader settles what is fixed for a log: its columns, units, up axis and clock. It does so from the first
//! thousand samples, so a log that is cut short reads as the start of the whole one. Samples keep their own stamps;
//! the classifier puts them on an even grid.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let (log_file, labels_file) = (folder.path().join("imu.csv"), folder.path().join("labels.csv"));
//! std::fs::write(&log_file, "Time (ms);Acc X (g);Acc Y (g);Acc Z (g)\n500;0,0;-1,0;0,1\n510;0,1;-1,0;0,0\n")?;
//! let log = underfoot_logs::read(&log_file)?;
//! assert_eq!(log.drive.imu().times(), [0.0, 0.01]);
//! assert_eq!(log.drive.imu().values()[1], -9.80665);
//! assert_eq!((log.drive.up().axis.channel(), log.drive.up().negative), ("ay", true));
//!
//! std::fs::write(&labels_file, "start,end,label\n0,0.01,grass\n0.01,,gravel\n")?;
//! let labels = underfoot_logs::read_labels(&labels_file, &[log.drive])?;
//! assert_eq!(labels.classes()?.names(), ["grass", "gravel"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bag;
mod error;
mod labels;
mod log;
mod note;
mod options;
mod photos;
mod recording;
mod sensor;
mod summary;
mod text;
mod units;

pub use error::{BadRow, LogError, Problem};
pub use labels::{read_labels, write_suggestions};
pub use log::{Format, Log, Source, read};
pub use note::Note;
pub use options::ReadOptions;
pub use photos::{PhotoData, PhotoOptions, Photos};
pub use summary::Summary;
pub use units::{AccelUnit, GyroUnit, TimeUnit, UnknownUnit};

/// How many samples from the start of a log settle how it is read.
const HEAD: usize = 1000;
