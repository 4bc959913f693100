//! The dense product behind the neighbour search, public so that solvers can share it.
//!
//! [`Points::project`](crate::Points::project) and [`Points::gram`](crate::Points::gram) are the easy way in. Here a
//! wrong shape is a programming error, and panics.

mod matrix;
mod product;
mod view;

use std::ops::Range;

use fearless_simd::prelude::*;
pub use matrix::Matrix;
pub use product::{Update, multiply};
use rayon::prelude::*;
pub use view::{View, ViewMut};

use crate::Real;

/// Consecutive ranges of at most `size` that cover `0..len`.
pub fn blocks(len: usize, size: usize) -> impl DoubleEndedIterator<Item = Range<usize>> + Clone {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

/// The first vector of `values`. Panics if there are too few.
#[inline(always)]
pub fn load<S: Simd, T: Real>(simd: S, values: &[T]) -> T::Native<S> {
    T::Native::<S>::from_slice(simd, &values[..T::Native::<S>::LEN])
}

/// Asks for `len` values from `start` to be brought into cache. Any address will do. Stable Rust can ask only on x86.
#[inline(always)]
pub fn prefetch<T: Real>(start: *const T, len: usize) {
    for _line in (0..len).step_by(Matrix::<T>::LANES).map(|offset| start.wrapping_add(offset)) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
        unsafe {
            std::arch::x86_64::_mm_prefetch(_line.cast(), std::arch::x86_64::_MM_HINT_T0);
        }
    }
}

/// Sums what `add` adds to a matrix of `shape` for each of the [`blocks`] of `0..len`.
///
/// The blocks run in parallel, but in fixed groups, so rounding does not depend on the number of threads.
pub fn sum_blocks<T: Real>(
    len: usize,
    size: usize,
    shape: (usize, usize),
    add: impl Fn(Range<usize>, &mut Matrix<T>) + Sync,
) -> Matrix<f64> {
    // A group should repay its own matrix, and be short enough to sum in `f32`.
    const SMALLEST_GROUP: usize = 8;
    const LARGEST_GROUP: usize = 32;
    const GROUPS_AT_ONCE: usize = 16;

    let ranges: Vec<_> = blocks(len, size).collect();
    let group = ranges.len().div_ceil(4).clamp(SMALLEST_GROUP, LARGEST_GROUP);
    let mut total = Matrix::zeros(shape.0, shape.1);
    for round in ranges.chunks(group * rayon::current_num_threads().min(GROUPS_AT_ONCE)) {
        let sum_group = |group: &[Range<usize>]| {
            let mut sum = Matrix::zeros(shape.0, shape.1);
            group.iter().for_each(|range| add(range.clone(), &mut sum));
            sum
        };
        for sum in round.par_chunks(group).map(sum_group).collect::<Vec<_>>() {
            total.add_scaled(1.0, &sum);
        }
    }
    total
}
