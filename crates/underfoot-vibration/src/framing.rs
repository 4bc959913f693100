use serde::{Deserialize, Serialize};

use crate::error::{Error, require, require_rate};

/// How a signal is cut into frames: the sample rate, and the frame length and hop in whole samples.
///
/// Frame `k` holds samples `k * hop .. k * hop + length`. A short frame at the end is never made.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Framing {
    rate: f64,
    length: usize,
    hop: usize,
}

#[derive(Deserialize)]
struct Unchecked {
    rate: f64,
    length: usize,
    hop: usize,
}

impl TryFrom<Unchecked> for Framing {
    type Error = Error;

    fn try_from(saved: Unchecked) -> Result<Self, Error> {
        Self::new(saved.rate, saved.length, saved.hop)
    }
}

impl Framing {
    /// The fewest samples in a frame.
    pub const MIN_LENGTH: usize = 2;
    /// The most samples in a frame or a hop.
    pub const MAX_LENGTH: usize = 1 << 20;

    /// Frames of `length` samples at `rate` Hz, one every `hop` samples.
    pub fn new(rate: f64, length: usize, hop: usize) -> Result<Self, Error> {
        require_rate("the sample rate", rate)?;
        if length < Self::MIN_LENGTH {
            return Err(Error::FrameTooShort { minimum: Self::MIN_LENGTH, actual: length });
        }
        require(length <= Self::MAX_LENGTH, "the frame length", "at most 2^20 samples", length as f64)?;
        require((1..=Self::MAX_LENGTH).contains(&hop), "the hop", "from 1 to 2^20 samples", hop as f64)?;
        Ok(Self { rate, length, hop })
    }

    /// Frames of `seconds` that share the fraction `overlap` with the next.
    ///
    /// The length is rounded to the nearest sample, and so is the overlap, halves up. The hop is at least one sample.
    pub fn from_seconds(rate: f64, seconds: f64, overlap: f64) -> Result<Self, Error> {
        require(seconds > 0.0, "the frame duration", "positive", seconds)?;
        require((0.0..1.0).contains(&overlap), "the overlap", "at least 0 and below 1", overlap)?;
        let length = (rate * seconds).round();
        Self::new(rate, length as usize, (length - (length * overlap).round()).max(1.0) as usize)
    }

    /// Samples a second.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Samples in a frame.
    pub fn length(&self) -> usize {
        self.length
    }

    /// Samples from the start of one frame to the start of the next.
    pub fn hop(&self) -> usize {
        self.hop
    }

    /// Seconds in a frame.
    pub fn length_seconds(&self) -> f64 {
        self.length as f64 / self.rate
    }

    /// Seconds from the start of one frame to the start of the next.
    pub fn hop_seconds(&self) -> f64 {
        self.hop as f64 / self.rate
    }

    /// How many whole frames `samples` evenly spaced samples hold.
    pub fn frame_count(&self, samples: usize) -> usize {
        samples.checked_sub(self.length).map_or(0, |spare| spare / self.hop + 1)
    }
}
