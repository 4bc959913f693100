//! Row-major tables of numbers, and the small sums over them that several stages need.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};
use underfoot_graph::Points;

use crate::Error;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub width: usize,
    pub values: Vec<f32>,
}

impl Rows {
    pub(crate) fn zeros(len: usize, width: usize) -> Self {
        Self { width, values: vec![0.0; len * width] }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub(crate) fn iter(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }

    pub(crate) fn iter_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.width)
    }

    pub(crate) fn points(&self) -> Result<Points<'_>, Error> {
        Ok(Points::new(&self.values, self.width)?)
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self { width: self.width, values: rows.iter().map(|&row| &self[row]).collect::<Vec<_>>().concat() }
    }

    /// Adds `scale` times the mean of some rows to `sum`, which may be narrower than they are.
    pub(crate) fn add_mean(&self, rows: Range<usize>, scale: f32, sum: &mut [f32]) {
        let share = scale / rows.len() as f32;
        rows.for_each(|row| add_scaled(sum, share, &self[row]));
    }

    /// The mean squared distance of the rows from their centre, or 1 if they are all the same.
    pub(crate) fn total_variance(&self) -> f32 {
        let mut centre = vec![0.0; self.width];
        self.add_mean(0..self.len(), 1.0, &mut centre);
        let total: f64 = self.iter().map(|row| f64::from(squared_distance(row, &centre))).sum();
        positive_or_one((total / self.len() as f64) as f32)
    }

    /// Whether these are one or more whole rows of `width` finite numbers.
    pub(crate) fn is_sound(&self, width: usize) -> bool {
        self.width == width && !self.values.is_empty() && self.points().is_ok()
    }
}

impl Index<usize> for Rows {
    type Output = [f32];

    fn index(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }
}

impl IndexMut<usize> for Rows {
    fn index_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }
}

pub(crate) fn add_scaled(sum: &mut [f32], scale: f32, row: &[f32]) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += scale * value);
}

/// Moves `average` the share `rate` of the way to `row`.
pub(crate) fn blend(average: &mut [f32], rate: f32, row: &[f32]) {
    average.iter_mut().zip(row).for_each(|(average, value)| *average += rate * (value - *average));
}

pub(crate) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    sum_pairs(a, b, |a, b| (a - b).powi(2))
}

/// Sums `term` over two slices of one length, in eight lanes so that it vectorises.
#[inline]
pub(crate) fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += term(a[lane], b[lane]));
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum::<f32>()
}

/// The value that `share` of the values lie below, or 0 if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> f32 {
    let mut values = Vec::from_iter(values);
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((last as f32 * share).round() as usize, f32::total_cmp).1
}

/// The median, as a scale to divide by.
pub(crate) fn typical(values: impl IntoIterator<Item = f32>) -> f32 {
    positive_or_one(quantile(values, 0.5))
}

/// The typical lead of the best class over the second.
pub(crate) fn typical_margin(scores: &Rows) -> f32 {
    typical(scores.iter().map(|row| {
        let lead = |(best, second): (f32, f32), &score: &f32| (best.max(score), second.max(best.min(score)));
        let (best, second) = row.iter().fold((f32::MIN, f32::MIN), lead);
        best - second
    }))
}

/// At most `most` evenly spaced indices below `len`.
pub(crate) fn spread(len: usize, most: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    let count = len.min(most);
    (0..count).map(move |step| ((2 * step as u64 + 1) * len as u64 / (2 * count as u64)) as usize)
}

/// Splits `0..len` into consecutive ranges. One starts at 0, and at each later index that `starts` accepts.
pub(crate) fn split(len: usize, starts: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let ends = (1..=len).filter(|&index| index == len || starts(index));
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
}

/// The index of the range that holds `index`, among consecutive ranges.
pub(crate) fn range_of(ranges: &[Range<usize>], index: usize) -> usize {
    ranges.partition_point(|range| range.end <= index)
}

fn positive_or_one(value: f32) -> f32 {
    if value > 1e-12 { value } else { 1.0 }
}
