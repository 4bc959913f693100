//! Labels, which are in seconds, put onto frames.

use std::ops::Range;

use underfoot_core::Classes;

use crate::frames::{Place, Track};
use crate::rows::quantile;
use crate::{Error, Label, Labels, motion};

/// A frame may stick out of its label by this share of its length.
const OVERHANG: f64 = 0.1;

/// The label of one frame, or of one row of a track.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Mark {
    pub row: usize,
    pub class: usize,
    pub weight: f32,
}

/// The frames that a label covers, or else the one that holds its middle best. A label in a gap has none.
pub(crate) fn frames_of(label: &Label, places: &[Place]) -> Range<usize> {
    let first = places.partition_point(|place| place.drive < label.drive);
    let places = &places[first..places.partition_point(|place| place.drive <= label.drive)];
    let slack = places.first().map_or(0.0, |place| OVERHANG * (place.span.end - place.span.start));
    let start = places.partition_point(|place| place.span.start < label.start - slack);
    let end = places.partition_point(|place| place.span.end <= label.last() + slack);
    if start < end {
        return first + start..first + end;
    }
    let middle = f64::midpoint(label.start, label.last());
    let offset = |place: &Place| f64::midpoint(place.span.start, place.span.end) - middle;
    let after = places.partition_point(|place| offset(place) < 0.0);
    let nearest = (after.saturating_sub(1)..places.len().min(after + 1))
        .filter(|&at| offset(&places[at]).abs() <= places[at].span.end - places[at].span.start)
        .min_by(|&a, &b| offset(&places[a]).abs().total_cmp(&offset(&places[b]).abs()));
    nearest.map_or(0..0, |at| first + at..first + at + 1)
}

/// One mark for each labelled frame, in order.
pub(crate) fn mark_frames(labels: &Labels, classes: &Classes, places: &[Place]) -> Vec<Mark> {
    let mut slots: Vec<Option<Mark>> = vec![None; places.len()];
    for label in labels.as_slice() {
        let Some(class) = classes.index_of(&label.class) else { continue };
        for row in frames_of(label, places) {
            if slots[row].is_none_or(|mark| mark.weight < label.weight) {
                slots[row] = Some(Mark { row, class, weight: label.weight });
            }
        }
    }
    slots.into_iter().flatten().collect()
}

/// The shake below which the robot is parked. No labelled class is ever mistaken for parking as a whole.
pub(crate) fn least_shake(marks: &[Mark], classes: usize, places: &[Place]) -> f32 {
    let mut shakes = vec![Vec::new(); classes];
    marks.iter().for_each(|mark| shakes[mark.class].push(places[mark.row].motion.shake));
    let medians = shakes.into_iter().filter(|shakes| !shakes.is_empty()).map(|shakes| quantile(shakes, 0.5));
    motion::least_shake(medians.fold(f32::INFINITY, f32::min))
}

/// Moves marks from frames to the rows of a track. One made while parked goes to the last row before the stop.
pub(crate) fn onto_track(marks: &[Mark], track: &Track, places: &[Place]) -> Vec<Mark> {
    let moved = marks.iter().filter(|mark| !places[mark.row].stale).filter_map(|mark| {
        let row = track.row_near(mark.row, places)?;
        Some((track.frames[row] != mark.row, Mark { row, ..*mark }))
    });
    let mut moved: Vec<_> = moved.collect();
    moved.sort_by_key(|&(is_borrowed, mark)| (mark.row, is_borrowed));
    moved.dedup_by_key(|(_, mark)| mark.row);
    moved.into_iter().map(|(_, mark)| mark).collect()
}

pub(crate) fn check_every_class(marks: &[Mark], classes: &Classes, labels: &Labels) -> Result<(), Error> {
    let mut is_marked = vec![false; classes.len()];
    marks.iter().for_each(|mark| is_marked[mark.class] = true);
    let is_lost = |label: &&Label| classes.index_of(&label.class).is_some_and(|class| !is_marked[class]);
    match labels.as_slice().iter().find(is_lost) {
        Some(label) => Err(Error::ClassWithoutFrames { class: label.class.clone(), row: label.row.unwrap_or(0) }),
        None => Ok(()),
    }
}

impl Track {
    /// The row of a frame. For a frame that has none, the last row before it in its drive, or else the first after.
    pub(crate) fn row_near(&self, frame: usize, places: &[Place]) -> Option<usize> {
        let after = self.frames.partition_point(|&other| other <= frame);
        let mut rows = after.saturating_sub(1)..self.frames.len().min(after + 1);
        rows.find(|&row| places[self.frames[row]].drive == places[frame].drive)
    }
}
