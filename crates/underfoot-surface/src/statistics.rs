//! Which layers of a backbone are pooled, and where their statistics lie in the network's output.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use underfoot_nn::{Backbone, Network};

use crate::Error;

/// Layers whose channel means and deviations a network gives, in running order.
#[derive(Debug, Clone)]
pub(crate) struct Taps(Vec<(String, usize)>);

impl Taps {
    /// The last block of each run of blocks that have the same number of channels, as far as the network goes.
    pub(crate) fn stage_ends(backbone: Backbone, network: &Network) -> Result<Self, Error> {
        let mut taps = Vec::<(String, usize)>::new();
        let blocks = backbone.blocks();
        network.channels(&blocks[0])?;
        for (channels, block) in blocks.into_iter().map_while(|block| Some((network.channels(&block).ok()?, block))) {
            taps.pop_if(|last| last.1 == channels);
            taps.push((block, channels));
        }
        Ok(Self(taps))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn name(&self, tap: usize) -> &str {
        &self.0[tap].0
    }

    /// The first layers, which see texture more than objects and have few channels between them.
    pub(crate) fn early(&self) -> Range<usize> {
        const MOST_CHANNELS: usize = 256;
        0..(2..=self.len()).take_while(|&end| self.start(end) <= 2 * MOST_CHANNELS).last().unwrap_or(1)
    }

    pub(crate) fn first(&self, count: usize) -> Self {
        Self(self.0[..count].to_vec())
    }

    pub(crate) fn then(mut self, layer: &str, channels: usize) -> Self {
        self.0.push((layer.to_owned(), channels));
        self
    }

    /// The network that gives these statistics and does nothing more.
    pub(crate) fn pool(&self, network: Network) -> Result<Network, Error> {
        Ok(network.statistics_of(&self.0.iter().map(|(name, _)| name).collect::<Vec<_>>())?)
    }

    /// The positions in the output of the means of `taps`.
    pub(crate) fn means(&self, taps: Range<usize>) -> Columns {
        self.columns(taps, 0)
    }

    /// The positions in the output of the deviations of `taps`.
    pub(crate) fn deviations(&self, taps: Range<usize>) -> Columns {
        self.columns(taps, 1)
    }

    fn columns(&self, taps: Range<usize>, half: usize) -> Columns {
        Columns(taps.flat_map(|tap| (self.start(tap) + half * self.0[tap].1..).take(self.0[tap].1)).collect())
    }

    fn start(&self, tap: usize) -> usize {
        self.0[..tap].iter().map(|(_, channels)| 2 * channels).sum()
    }
}

/// Positions in a network's output.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Columns(pub(crate) Vec<usize>);

impl Columns {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn of(&self, output: &[f32]) -> impl Iterator<Item = f32> {
        self.0.iter().map(|&column| output[column])
    }

    pub(crate) fn fit_in(&self, output_len: usize) -> bool {
        !self.0.is_empty() && self.0.iter().all(|&column| column < output_len)
    }
}

/// Brings each column of a table to mean 0 and deviation 1.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Scaler {
    pub(crate) means: Vec<f32>,
    pub(crate) factors: Vec<f32>,
}

impl Scaler {
    pub(crate) fn fit(table: &[f32], width: usize) -> Self {
        let count = (table.len() / width) as f64;
        let mut sums = vec![[0.0; 2]; width];
        for row in table.chunks_exact(width) {
            for ([sum, squares], &value) in sums.iter_mut().zip(row) {
                (*sum, *squares) = (*sum + f64::from(value), *squares + f64::from(value).powi(2));
            }
        }
        let moments = sums.into_iter().map(|[sum, squares]| (sum / count, squares / count - (sum / count).powi(2)));
        let (means, variances): (Vec<_>, Vec<_>) = moments.map(|(mean, variance)| (mean as f32, variance)).unzip();
        // A channel that hardly ever fires must not be blown up to match the others.
        let least = 1e-3 * variances.iter().sum::<f64>() / width as f64 + 1e-12;
        Self { means, factors: variances.iter().map(|variance| variance.max(least).sqrt().recip() as f32).collect() }
    }

    /// Scales any number of rows in place.
    pub(crate) fn apply(&self, table: &mut [f32]) {
        for row in table.chunks_exact_mut(self.means.len()) {
            for ((value, mean), factor) in row.iter_mut().zip(&self.means).zip(&self.factors) {
                *value = (*value - mean) * factor;
            }
        }
    }

    pub(crate) fn is_sound(&self, width: usize) -> bool {
        [&self.means, &self.factors].iter().all(|values| values.len() == width && all_finite(values))
    }
}

pub(crate) fn all_finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}

/// The sum of `term` over two rows, in lanes that the compiler vectorises.
pub(crate) fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..16 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum::<f32>()
}
