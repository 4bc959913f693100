//! The photos, and varied views of them, from which the settings are chosen.

use crate::Photo;
use crate::input::{CheckedPhotos, View};
use crate::novelty::PhotoView;
use crate::parallel::Observation;
use crate::tuning::effort::MostViews;
use crate::tuning::sample::*;

pub(super) struct Entry {
    /// The position among the checked photos.
    pub(super) row: usize,
    pub(super) class: Option<usize>,
    /// The position of the plain photo of which this is a view: its own, if it is plain.
    pub(super) original: usize,
    view: View,
}

pub(super) struct Sample {
    /// Labelled photos with the classes in turn, then unlabelled ones, then views. Copies are left out.
    pub(super) entries: Vec<Entry>,
    /// How many entries are labelled photos, and how many are plain photos.
    pub(super) labelled: usize,
    pub(super) plain: usize,
    pub(super) classes: usize,
    /// The other distinct labelled photos.
    pub(super) rest: Vec<usize>,
}

impl Sample {
    /// Each class has the same share of the views of labelled photos.
    pub(super) fn draw(checked: &CheckedPhotos<'_>, most: MostViews, seed: u64) -> Self {
        let rows = || checked.rows.iter().enumerate();
        let mut labelled = checked.in_turn(rows().filter(|(_, row)| row.class.is_some()).map(|(at, _)| at), seed);
        let new = rows().filter(|&(at, row)| row.class.is_none() && row.group == at);
        let mut unlabelled = checked.in_turn(new.map(|(at, _)| at), seed);
        unlabelled.truncate(MOST_UNLABELLED);
        let rest = labelled.split_off(labelled.len().min(MOST_LABELLED));

        let plain_entry = |(original, &row): (usize, &usize)| Entry {
            row,
            class: checked.rows[row].class,
            original,
            view: View::PLAIN,
        };
        let mut entries: Vec<_> = labelled.iter().chain(&unlabelled).enumerate().map(plain_entry).collect();
        let (plain, classes) = (entries.len(), checked.classes.len());
        let mut members = vec![Vec::new(); classes];
        entries
            .iter()
            .filter_map(|entry| Some((entry.class?, entry.original)))
            .for_each(|(class, at)| members[class].push(at));
        let view = |entries: &[Entry], original, round| Entry {
            view: View::from_anywhere(seed, original, round),
            ..entries[original]
        };
        let of_unlabelled = most.of_unlabelled.min(UNLABELLED_VIEWS * unlabelled.len());
        for round in 0..(most.in_all - of_unlabelled).div_ceil(classes) {
            for members in members.iter().filter(|members| round < most.of_a_photo * members.len()) {
                entries.push(view(&entries, members[round % members.len()], round));
            }
        }
        for (round, original) in (labelled.len()..plain).cycle().take(of_unlabelled).enumerate() {
            entries.push(view(&entries, original, round));
        }
        Self { entries, labelled: labelled.len(), plain, classes, rest }
    }

    pub(super) fn views<'a>(&self, checked: &CheckedPhotos<'a>) -> Vec<(&'a Photo, View)> {
        self.entries.iter().map(|entry| (checked.rows[entry.row].photo, entry.view)).collect()
    }

    pub(super) fn unlabelled(&self) -> usize {
        self.plain - self.labelled
    }

    /// The outputs for the labelled photos, and for their views.
    pub(super) fn labelled_outputs<'a>(&self, outputs: &'a [Observation]) -> [Vec<PhotoView<'a>>; 2] {
        [0..self.labelled, self.plain..self.entries.len()].map(|range| {
            let labelled = range.filter(|&at| self.entries[at].class.is_some());
            labelled.map(|at| PhotoView { observation: &outputs[at], photo: self.entries[at].original }).collect()
        })
    }
}
