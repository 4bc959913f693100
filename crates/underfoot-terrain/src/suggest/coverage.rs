//! Greedy facility location: each pick is the frame that most raises how well the drive is spoken for.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::Picks;
use crate::marks::Mark;
use crate::propagate::{Dwell, Segments, Survey};
use crate::rows::{Rows, range_of, spread, squared_distance, sum_pairs};

/// At least this many evenly spaced frames stand for the drive.
const SITES: usize = 1500;
/// Features are smoothed as for ground that lasts this long, which hides no short stretch.
const SMOOTHING: Dwell = Dwell { frames: 30.0 };
/// Only the slowest directions are compared: a label cannot speak for noise.
const DIRECTIONS: usize = 16;
/// A site that is surely wrong counts this much more than one that is surely right.
const DOUBT_WORTH: f32 = 5.0;

/// `doubts` holds the chance that each row's class is wrong, given the marks.
pub(super) fn pick(survey: &Survey, marks: &[Mark], doubts: &[f32], picks: &mut Picks) {
    let segments = Segments::new(survey, marks, SMOOTHING);
    let width = DIRECTIONS.min(segments.points.width);
    let point = |row: usize| &segments.points[range_of(&segments.ranges, row)][..width];
    let rows: Vec<usize> = spread(survey.points.len(), SITES.max(2 * picks.count)).collect();
    let sites = Rows { width, values: rows.iter().flat_map(|&row| point(row)).copied().collect() };

    // How well a label at `label` speaks for each site.
    let gamma = 1.0 / sites.total_variance();
    let speak = |label: &[f32], site: usize| {
        (1.0 + DOUBT_WORTH * doubts[rows[site]]) * (-gamma * squared_distance(label, &sites[site])).max(-30.0).exp()
    };
    let mut voices = Rows::zeros(rows.len(), rows.len());
    voices.values.par_chunks_mut(rows.len()).enumerate().for_each(|(label, voice)| {
        voice.iter_mut().enumerate().for_each(|(site, voice)| *voice = speak(&sites[label], site));
    });
    let marked: Vec<_> = spread(marks.len(), 2 * rows.len()).map(|mark| point(marks[mark].row)).collect();
    let loudest = |site: usize| marked.iter().map(|label| speak(label, site)).fold(0.0, f32::max);
    let mut covered: Vec<f32> = (0..rows.len()).into_par_iter().map(loudest).collect();

    // A frame at a change of ground is hard to label and speaks for neither side.
    let steadiness = |row: usize| {
        let near = &survey.change[row..survey.change.len().min(row + 2)];
        near.iter().copied().fold(1.0, f32::max).powf(-0.3)
    };
    // Gains only fall, so one that still leads once it is brought up to date is the best. Their bits sort as they do.
    let gain = |site: usize, covered: &[f32]| {
        let gain = sum_pairs(&voices[site], covered, |voice, covered| (voice - covered).max(0.0));
        ((gain * steadiness(rows[site])).to_bits(), site)
    };
    let mut queue: BinaryHeap<_> = (0..rows.len()).map(|site| gain(site, &covered)).collect();
    while let Some((_, site)) = queue.pop().filter(|_| !picks.is_full()) {
        let current = gain(site, &covered);
        if queue.peek().is_some_and(|next| *next > current) {
            queue.push(current);
        } else if picks.take(rows[site]) {
            covered.iter_mut().zip(&voices[site]).for_each(|(covered, voice)| *covered = covered.max(*voice));
        }
    }
}
