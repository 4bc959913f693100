//! How the energy of the second difference varies along a frame.

use fearless_simd::prelude::*;

use super::ranges::RangeSums;
use super::trace::Trace;
use crate::LOG_FLOOR;
use crate::simd::{Block, Blocks, ln, load, zeros};

#[derive(Clone)]
pub(super) struct Envelope {
    means: RangeSums,
    /// One over the number of parts in the lanes that hold a part, and zero in the rest.
    shares: Block,
    squares: Blocks,
}

impl Envelope {
    pub(super) fn new(length: usize, parts: usize) -> Self {
        let differences = length - 2;
        let parts = parts.min(differences);
        let ranges: Vec<_> =
            (0..parts).map(|part| part * differences / parts..(part + 1) * differences / parts).collect();
        let shares = std::array::from_fn(|lane| if lane < parts { (parts as f32).recip() } else { 0.0 });
        Self { means: RangeSums::means(&ranges), shares, squares: zeros(differences) }
    }

    /// The mean, deviation, minimum and maximum of the parts' log energies.
    #[inline(always)]
    pub(super) fn compute<S: Simd>(&mut self, simd: S, trace: &Trace) -> [f32; 4] {
        for (index, square) in self.squares.iter_mut().enumerate() {
            let (x, next) = trace.block_and_next(simd, index);
            let middle = x.slide::<1>(next);
            let difference = (x.slide::<2>(next) - middle) - (middle - x);
            (difference * difference).store_array(square);
        }
        let (logs, shares) = (ln(self.means.block(simd, 0, &self.squares) + LOG_FLOOR), load(simd, &self.shares));
        // Measured from the first part, so that equal parts have no deviation at all.
        let (first, zero) = (logs[0], shares * 0.0);
        let offsets = shares.simd_gt(zero).select(logs - first, zero);
        let mean = (offsets * shares).reduce_sum();
        let variance = ((offsets - mean) * (offsets - mean) * shares).reduce_sum();
        [first + mean, variance.sqrt(), first + offsets.reduce_min(), first + offsets.reduce_max()]
    }
}
