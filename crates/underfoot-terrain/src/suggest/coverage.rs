//! Greedy facility location: each pick is the frame that most raises how well the drive is spoken for.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::Picks;
use crate::marks::Mark;
use crate::propagate::{Dwell, Segments, Survey};
use crate::rows::{Rows, range_of, spread, squared_distance, sum_pairs};
use crate::tune;

pub(super) fn pick(survey: &Survey, marks: &[Mark], dwell: Dwell, doubts: &[f32], picks: &mut Picks) {
    let segments = Segments::new(survey, marks, Dwell { frames: dwell.frames.min(tune("sdw", 40.0)) });
    let rows: Vec<usize> = spread(survey.points.len(), (2 * picks.count).max(1500)).collect();
    let kinship = Kinship::new(survey, &segments, picks.count + marks.len().min(rows.len()) / 4);
    let sites: Vec<Site> = rows.iter().map(|&row| kinship.site(row)).collect();
    let mut likeness = Rows::zeros(rows.len(), rows.len());
    likeness.values.par_chunks_mut(rows.len()).zip(&sites).for_each(|(out, a)| {
        out.iter_mut()
            .zip(&sites)
            .zip(&rows)
            .for_each(|((out, b), &row)| *out = worth(doubts[row]) * kinship.between(a, b));
    });

    let marked: Vec<Site> = spread(marks.len(), 2 * rows.len()).map(|mark| kinship.site(marks[mark].row)).collect();
    let spoken_for = |(site, &row): (&Site, &usize)| {
        worth(doubts[row]) * marked.iter().map(|mark| kinship.between(mark, site)).fold(0.0, f32::max)
    };
    let mut covered: Vec<f32> = sites.par_iter().zip(&rows).map(spoken_for).collect();

    // A frame at a change of ground is hard to label and speaks for neither side.
    let steadiness = |row: usize| {
        let near = &survey.change[row..survey.change.len().min(row + 2)];
        near.iter().copied().fold(1.0, f32::max).powf(-tune("steady", 0.3))
    };
    // Gains only fall, so one that still leads once it is brought up to date is the best. Their bits sort as they do.
    let gain = |site: usize, covered: &[f32]| {
        let gain = sum_pairs(&likeness[site], covered, |like, covered| (like - covered).max(0.0));
        ((gain * steadiness(rows[site])).to_bits(), site)
    };
    let mut queue: BinaryHeap<_> = (0..rows.len()).map(|site| gain(site, &covered)).collect();
    while let Some((_, site)) = queue.pop().filter(|_| !picks.is_full()) {
        let current = gain(site, &covered);
        if queue.peek().is_some_and(|next| *next > current) {
            queue.push(current);
        } else if picks.take(rows[site]) {
            covered.iter_mut().zip(&likeness[site]).for_each(|(covered, like)| *covered = covered.max(*like));
        }
    }
}

/// How much it matters to speak for a frame whose label is wrong with this chance.
fn worth(doubt: f32) -> f32 {
    1.0 + tune("dw", 5.0) * doubt
}

/// How well one frame's label speaks for another: they look alike, or little changed between them.
struct Kinship<'a> {
    segments: &'a Segments,
    /// The change summed up to each row, in units of the change between two picks.
    odometer: Vec<f64>,
    gamma: f32,
}

struct Site<'a> {
    point: &'a [f32],
    position: f64,
}

impl<'a> Kinship<'a> {
    fn new(survey: &Survey, segments: &'a Segments, labels: usize) -> Self {
        let (cap, power) = (tune("scap", 4.0), tune("spow", 2.0));
        let mut steps: Vec<f64> = survey.change.iter().map(|change| change.min(cap).powf(power).into()).collect();
        let unit = (steps.iter().sum::<f64>() / labels.max(1) as f64).max(1e-9) * f64::from(tune("sunit", 1.0));
        survey.runs.iter().for_each(|run| steps[run.start] = 50.0 * unit);
        let odometer = steps.iter().scan(0.0, |total, step| {
            *total += step / unit;
            Some(*total)
        });
        Self { segments, odometer: odometer.collect(), gamma: tune("sg", 2.0) / segments.points.total_variance() }
    }

    fn site(&self, row: usize) -> Site<'a> {
        Site { point: &self.segments.points[range_of(&self.segments.ranges, row)], position: self.odometer[row] }
    }

    fn between(&self, a: &Site<'_>, b: &Site<'_>) -> f32 {
        static SHARE: std::sync::LazyLock<f32> = std::sync::LazyLock::new(|| tune("stime", 0.3));
        let alike = (-self.gamma * squared_distance(a.point, b.point)).max(-30.0).exp();
        let near = (-(a.position - b.position).abs() as f32).max(-30.0).exp();
        (1.0 - *SHARE) * alike + *SHARE * near
    }
}
