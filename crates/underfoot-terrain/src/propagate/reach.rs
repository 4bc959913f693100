//! Finds the ground that no label reaches.
//!
//! Such ground is far from every label, and much of the drive lies nearer to it than any label does: were it of a
//! labelled class, some of that would have been labelled. A classifier then finds the rest of what is like it.

use rayon::prelude::*;
use underfoot_core::Progress;
use underfoot_dense::vector::dot;
use underfoot_dense::{Projection, Table};

use super::score::svm;
use super::{Segments, SlowFeatures, decode};
use crate::frame_labels::FrameLabel;
use crate::ranges::{evenly_spaced, range_of, split_where, starts_range};
use crate::tuning::reach::*;
use crate::{Error, scale};

/// Segments whose distances are taken in one product.
const BLOCK: usize = 256;

/// Whether each row seems unlike all labelled ground at first sight, and whether it is. `classes` holds each row's
/// likeliest class.
pub(super) fn find(
    slow: &SlowFeatures,
    segments: &Segments,
    labelled: &[FrameLabel],
    classes: &[usize],
    seed: u64,
    progress: &dyn Progress,
) -> Result<[Vec<bool>; 2], Error> {
    let (ranges, rows) = (&segments.ranges, classes.len());
    let mut labels = vec![None; ranges.len()];
    labelled.iter().for_each(|given| labels[range_of(ranges, given.row)] = Some(given.class));
    let known: Vec<usize> = (0..ranges.len()).filter(|&segment| labels[segment].is_some()).collect();
    if known.len() == ranges.len() {
        return Ok([vec![false; rows], vec![false; rows]]);
    }
    let anchors: Vec<usize> = evenly_spaced(known.len(), ANCHORS).map(|at| known[at]).collect();
    let rates = label_rates(&labels, classes, anchors.len() as f32 / known.len() as f32);

    let stretches = split_where(rows, |row| classes[row] != classes[row - 1] || starts_range(&slow.runs, row));
    let stretch = |segment: usize| range_of(&stretches, ranges[segment].start);
    let neighbourhoods = neighbourhoods(segments, &anchors, &Vec::from_iter((0..ranges.len()).map(stretch)))?;
    let usual = scale::typical(anchors.iter().filter_map(|&anchor| neighbourhoods[anchor].to_other_stretch));
    let segment_of = Vec::from_iter(ranges.iter().zip(0u32..).flat_map(|(rows, at)| rows.clone().map(move |_| at)));
    let of_row = |row: usize| &neighbourhoods[segment_of[row] as usize];
    let farness = |row: usize| (of_row(row).to_label / usual).clamp(FARNESS[0], FARNESS[1]);

    let is_known: Vec<_> = labelled.iter().map(|given| FrameLabel { class: 0, weight: 1.0, ..*given }).collect();
    let switches = slow.switch_chances(SWITCH_CHANCE);
    let decide = |log_odds: &(dyn Fn(usize) -> f32 + Sync)| -> Vec<bool> {
        decode::chances(rows, log_odds, &is_known, &switches).into_iter().map(|chance| chance > 0.5).collect()
    };
    let missing_labels = |row: usize| of_row(row).nearer_rows * rates[classes[row]] + LEAST_MISSING;
    let doubtful = decide(&|row| (missing_labels(row) * farness(row) / THRESHOLD).ln());
    let mut unreached = doubtful.clone();
    for _ in 0..ROUNDS {
        let is_found = |&segment: &usize| labels[segment].is_none() && unreached[ranges[segment].start];
        let found = Vec::from_iter((0..ranges.len()).filter(is_found));
        if found.is_empty() {
            break;
        }
        let mut sides = Vec::from_iter(labels.iter().map(|label| label.map(|_| 0)));
        evenly_spaced(found.len(), MOST_EXAMPLES).for_each(|at| sides[found[at]] = Some(1));
        let found = found.len().min(MOST_EXAMPLES);
        // What was found counts for no more than one labelled class does.
        let weight = (known.len() as f64 / (rates.len() * found) as f64).min(1.0);
        let weights: Vec<f64> = sides.iter().map(|&side| if side == Some(1) { weight } else { 1.0 }).collect();
        let svm = svm(&segments.points, GAMMA_K, seed);
        let scores = svm.fit_with_progress(&segments.points, &sides, Some(&weights), None, progress)?.scores;
        unreached = decide(&|row| GAIN * scores.row(segment_of[row] as usize)[1] + rates[classes[row]]);
    }
    let found = (0..rows).filter(|&row| unreached[row]);
    if found.map(|row| rates[classes[row]] * farness(row).max(1.0)).sum::<f32>() < LEAST_EVIDENCE {
        unreached.fill(false);
    }
    Ok([doubtful, unreached])
}

/// For each class, the labels that a row of it would be expected to have, of the `share` that serve as anchors.
fn label_rates(labels: &[Option<usize>], classes: &[usize], share: f32) -> Vec<f32> {
    let count = labels.iter().flatten().chain(classes).max().map_or(0, |last| last + 1);
    let (mut given, mut sizes) = (vec![0.0; count], vec![0usize; count]);
    for together in labels.chunk_by(|a, b| a == b) {
        // One long label says less of the unlabelled ground than many short ones.
        together[0].into_iter().for_each(|class| given[class] += share * (together.len() as f32).sqrt());
    }
    classes.iter().for_each(|&class| sizes[class] += 1);
    let overall = given.iter().sum::<f32>() / classes.len() as f32;
    given.iter().zip(sizes).map(|(given, size)| overall.min(given / size.max(1) as f32)).collect()
}

/// What lies about one segment.
struct Neighbourhood {
    /// The squared distances to the nearest anchor, and to the nearest in another stretch.
    to_label: f32,
    to_other_stretch: Option<f32>,
    /// How many rows of the drive are nearer than the first.
    nearer_rows: f32,
}

fn neighbourhoods(segments: &Segments, anchors: &[usize], stretches: &[usize]) -> Result<Vec<Neighbourhood>, Error> {
    let (points, count) = (&segments.points, segments.ranges.len());
    let sites: Vec<usize> = evenly_spaced(count, SITES).collect();
    let stands_for = |&site: &usize| (segments.ranges[site].len() * count) as f32 / sites.len() as f32;
    let sizes: Vec<f32> = sites.iter().map(stands_for).collect();
    let others = points.select(&[anchors, &sites].concat());
    let norms: Vec<f32> = others.rows().map(|other| dot(other, other)).collect();
    let products = Projection::try_from(Table::from(&others.to_matrix().transpose()))?;

    let block = |first: usize| -> Result<Vec<Neighbourhood>, Error> {
        let members = Vec::from_iter(first..count.min(first + BLOCK));
        let mut distances = products.apply(points.select(&members))?;
        let around = |(&segment, distances): (&usize, &mut [f32])| {
            let own = dot(points.row(segment), points.row(segment));
            distances.iter_mut().zip(&norms).for_each(|(value, norm)| *value = (own + norm - 2.0 * *value).max(0.0));
            let (to_anchors, to_sites) = distances.split_at(anchors.len());
            let to_label = to_anchors.iter().copied().fold(f32::MAX, f32::min);
            let elsewhere =
                anchors.iter().zip(to_anchors).filter(|&(&other, _)| stretches[other] != stretches[segment]);
            let is_nearer = |distance: f32, size: f32| if distance < to_label { size } else { 0.0 };
            Neighbourhood {
                to_label,
                to_other_stretch: elsewhere.map(|(_, &distance)| distance).reduce(f32::min),
                nearer_rows: underfoot_dense::vector::sum_pairs(to_sites, &sizes, is_nearer),
            }
        };
        Ok(members.iter().zip(distances.rows_mut()).map(around).collect())
    };
    let blocks: Result<Vec<_>, _> = (0..count).into_par_iter().step_by(BLOCK).map(block).collect();
    Ok(blocks?.into_iter().flatten().collect())
}
