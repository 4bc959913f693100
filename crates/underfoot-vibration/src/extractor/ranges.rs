//! Sums over many ranges of a short signal at once, as a product with a matrix.

use std::ops::Range;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::simd::{Block, Blocks, LANES, load, zeros};

/// Independent running sums, so that an addition need not wait for the one before.
const CHAINS: usize = 4;

#[derive(Clone)]
pub(super) struct RangeSums {
    /// For each block of ranges and each place in the signal, its weight in each range.
    weights: Vec<Blocks>,
}

impl RangeSums {
    pub(super) fn sums(ranges: &[Range<usize>]) -> Self {
        Self::new(ranges, |_| 1.0)
    }

    pub(super) fn means(ranges: &[Range<usize>]) -> Self {
        Self::new(ranges, |range| (range.len() as f32).recip())
    }

    fn new(ranges: &[Range<usize>], weight: fn(&Range<usize>) -> f32) -> Self {
        let block = |ranges: &[Range<usize>]| {
            let end = ranges.iter().map(|range| range.end).max().unwrap_or(0);
            let mut weights = zeros(LANES * end.next_multiple_of(CHAINS));
            for (lane, range) in ranges.iter().enumerate() {
                weights[range.clone()].iter_mut().for_each(|place| place[lane] = weight(range));
            }
            weights
        };
        Self { weights: ranges.chunks(LANES).map(block).collect() }
    }

    /// The results for the ranges from `LANES * index` on, and zeros after the last.
    #[inline(always)]
    pub(super) fn block<S: Simd>(&self, simd: S, index: usize, signal: &[Block]) -> f32x16<S> {
        let mut sums = [f32x16::splat(simd, 0.0); CHAINS];
        for (weights, values) in
            self.weights[index].as_chunks::<CHAINS>().0.iter().zip(signal.as_flattened().as_chunks::<CHAINS>().0)
        {
            for chain in 0..CHAINS {
                sums[chain] = load(simd, &weights[chain]).mul_add(values[chain], sums[chain]);
            }
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }
}
