use std::ops::Range;

use underfoot_dense::Table;
use underfoot_dense::vector::{add_scaled, argmax, blend};

use super::{Dwell, SlowFeatures};
use crate::frame_labels::FrameLabel;
use crate::ranges::{split_where, starts_range};
use crate::scale::typical;
use crate::tuning::changes::{EDGE_WEIGHT, LEAST_EDGE_CHANGE, LONGEST_SEGMENT};

/// The moving frames, cut at each peak of their change, so that a segment is a few frames of one ground.
#[derive(Debug)]
pub(crate) struct Segments {
    pub ranges: Vec<Range<usize>>,
    /// Each segment's mean point, smoothed along the links.
    pub points: Table,
    /// How firmly each segment is tied to the one before: about 1 on steady ground, and 0 after a gap.
    pub links: Vec<f32>,
    pub dwell: Dwell,
}

impl Segments {
    pub(crate) fn new(slow: &SlowFeatures, points: &Table, labelled: &[FrameLabel], dwell: Dwell) -> Self {
        let change = &slow.change;
        let mut starts = vec![false; change.len()];
        let mut last_start = 0;
        for row in 1..change.len() {
            let is_peak = change[row] > change[row - 1] && change.get(row + 1).is_none_or(|&next| change[row] >= next);
            if is_peak || row - last_start >= LONGEST_SEGMENT {
                (starts[row], last_start) = (true, row);
            }
        }
        for pair in labelled.windows(2).filter(|pair| pair[0].class != pair[1].class) {
            starts[pair[0].row + 1 + argmax(&change[pair[0].row + 1..=pair[1].row])] = true;
        }
        slow.runs.iter().for_each(|run| starts[run.start] = true);
        let ranges = split_where(starts.len(), |row| starts[row]);

        let scale = typical(ranges.iter().map(|rows| change[rows.start]));
        let link = |rows: &Range<usize>| match starts_range(&slow.runs, rows.start) {
            true => 0.0,
            false => EDGE_WEIGHT.at((change[rows.start] / scale).max(LEAST_EDGE_CHANGE)),
        };
        let links: Vec<f32> = ranges.iter().map(link).collect();
        let points = smooth(points, &ranges, &links, dwell.coupling());
        Self { ranges, points, links, dwell }
    }

    /// Takes the segments' points from other points of the same rows.
    pub(super) fn place(&mut self, points: &Table) {
        self.points = smooth(points, &self.ranges, &self.links, self.dwell.coupling());
    }
}

/// Minimises `sum_rows |s - x|^2 + coupling sum_segments link |s - s_before|^2`, which is a tridiagonal system.
fn smooth(points: &Table, ranges: &[Range<usize>], links: &[f32], coupling: f32) -> Table {
    let mut smooth = Table::zeros(ranges.len(), points.width());
    let (mut mean, mut mass) = (vec![0.0; points.width()], 0.0);
    let mut masses = Vec::with_capacity(ranges.len());
    // Forwards, `mean` and `mass` sum up all the rows so far, each link passing on only a part of their mass.
    for ((rows, link), out) in ranges.iter().zip(links).zip(smooth.rows_mut()) {
        let tie = coupling * link;
        let carried = if tie > 0.0 { mass * tie / (mass + tie) } else { 0.0 };
        mass = carried + rows.len() as f32;
        add_scaled(out, carried / mass, &mean);
        points.add_mean(rows.clone(), rows.len() as f32 / mass, out);
        mean.copy_from_slice(out);
        masses.push(mass);
    }
    for segment in (1..ranges.len()).rev() {
        let tie = coupling * links[segment];
        blend(smooth.row_mut(segment - 1), tie / (tie + masses[segment - 1]), &mean);
        mean.copy_from_slice(smooth.row(segment - 1));
    }
    smooth
}

#[cfg(test)]
mod tests {
    use nalgebra::{Matrix4, Vector4};

    use super::*;

    #[test]
    fn smoothing_matches_a_dense_solve() {
        let points = Table::new(vec![1.0, 3.0, -2.0, 4.0, 5.0, 6.0, 9.0], 1).unwrap();
        let smooth = smooth(&points, &[0..2, 2..3, 3..6, 6..7], &[0.0, 1.0, 0.25, 0.0], 2.0);
        let system = Matrix4::new(4.0, -2.0, 0.0, 0.0, -2.0, 3.5, -0.5, 0.0, 0.0, -0.5, 3.5, 0.0, 0.0, 0.0, 0.0, 1.0);
        let exact = system.lu().solve(&Vector4::new(4.0f32, -2.0, 15.0, 9.0)).unwrap();
        approx::assert_relative_eq!(smooth[..], exact.as_slice(), epsilon = 1e-5);
    }
}
