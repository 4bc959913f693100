//! Finds ground that lasts only a few frames, such as a strip or a kerb, which smoothing along time would wash out.

use nalgebra::{DMatrix, DVector};
use underfoot_dense::vector::{dot, median};
use underfoot_dense::{Projection, Table};

use super::decode;
use crate::Error;
use crate::frame_labels::FrameLabel;
use crate::frames::MovingFrames;
use crate::metric::Variation;
use crate::ranges::evenly_spaced;
use crate::tuning::brief::*;

/// A class that the frames beside its labels do not resemble.
#[derive(Debug)]
pub(super) struct BriefClass {
    pub class: usize,
    /// The chance that each row is of it.
    pub chances: Vec<f32>,
}

/// Tries a linear detector of single frames on each class that has several short labels.
pub(super) fn find(
    x: &MovingFrames,
    variation: &Variation,
    labelled: &[FrameLabel],
    classes: usize,
) -> Result<Vec<BriefClass>, Error> {
    let mut members = vec![Vec::new(); classes];
    labelled.iter().for_each(|given| members[given.class].push(given.row));
    let is_candidate = |rows: &[usize]| patches(rows).count() >= 2 && usual_length(rows) <= LONGEST_LABEL;
    let candidates: Vec<usize> = (0..classes).filter(|&class| is_candidate(&members[class])).collect();
    // Where most rows are labelled, smoothing has little left to wash out.
    if candidates.is_empty() || x.is_mostly_labelled(labelled.len()) {
        return Ok(Vec::new());
    }
    let noise = &variation.total * TOTAL_SHARE + &variation.local * (1.0 - TOTAL_SHARE);
    let whiten =
        Projection::identity(x.width())?.whitened(noise + DMatrix::identity(x.width(), x.width()) * SHRINKAGE)?;

    let mut found = Vec::new();
    for class in candidates {
        if Detector::new(x, &whiten, &members[class])?.is_brief() {
            found.push(search(x, &whiten, labelled, class, members[class].clone())?);
        }
    }
    // Some ground must lie between the patches.
    Ok(if found.len() < classes { found } else { Vec::new() })
}

/// Teaches the detector what it finds, a few times over.
fn search(
    x: &MovingFrames,
    whiten: &Projection,
    labelled: &[FrameLabel],
    class: usize,
    mut rows: Vec<usize>,
) -> Result<BriefClass, Error> {
    let is_it = |given: &FrameLabel| FrameLabel { class: usize::from(given.class == class), weight: 1.0, ..*given };
    let labelled: Vec<_> = labelled.iter().map(is_it).collect();
    let mut switches = vec![SWITCH_CHANCE; x.height()];
    x.runs.iter().for_each(|run| switches[run.start] = 1.0);
    let (reach, mut chances) = (LEAST_REACH.max(2 * usual_length(&rows)), Vec::new());
    for _ in 0..ROUNDS {
        let Detector { direction, height, deviation, .. } = Detector::new(x, whiten, &rows)?;
        let scores = x.project(&Table::new(direction, 1)?.try_into()?)?;
        let [least, most] = THRESHOLD_DEVIATIONS.map(|deviations| deviations * deviation);
        let threshold = (THRESHOLD * height).min(most).max(least).max(f32::MIN_POSITIVE);
        let log_odds = |row: usize| {
            let ground = median(scores[row.saturating_sub(reach)..x.height().min(row + reach + 1)].iter().copied());
            (GAIN * ((scores[row] - ground.unwrap_or(0.0)) / threshold - 1.0)).clamp(-MOST_ODDS, MOST_ODDS)
        };
        chances = decode::chances(x.height(), log_odds, &labelled, &switches);
        rows = (0..x.height()).filter(|&row| chances[row] > 0.5).collect();
    }
    Ok(BriefClass { class, chances })
}

/// Runs of rows that touch or overlap.
fn patches(rows: &[usize]) -> impl Iterator<Item = &[usize]> {
    rows.chunk_by(|a, b| b - a <= 2)
}

fn usual_length(rows: &[usize]) -> usize {
    median(patches(rows).map(|patch| patch.len() as f32)).map_or(0, |length| length as usize)
}

/// The mean features of a patch, and of the ground just before and after it, with the noise whitened.
struct Patch {
    own: DVector<f32>,
    sides: [DVector<f32>; 2],
}

impl Patch {
    fn of(x: &MovingFrames, whiten: &Projection, patches: &[&[usize]]) -> Result<Vec<Self>, Error> {
        let mut means = Table::zeros(3 * patches.len(), x.width());
        let parts = patches.iter().flat_map(|rows| {
            let before = x.select(FLANK.map(|step| rows[0].saturating_sub(step)));
            let after = x.select(FLANK.map(|step| (rows[rows.len() - 1] + step).min(x.height() - 1)));
            [x.select(rows.iter().copied()), before, after]
        });
        means.rows_mut().zip(parts).for_each(|(mean, rows)| rows.add_mean(0..rows.height(), 1.0, mean));
        let means = whiten.apply(means)?;
        let mean = |at: usize| DVector::from_column_slice(means.row(at));
        Ok((0..means.height()).step_by(3).map(|at| Self { own: mean(at), sides: [at + 1, at + 2].map(mean) }).collect())
    }

    fn contrast(&self) -> DVector<f32> {
        &self.own - (&self.sides[0] + &self.sides[1]) / 2.0
    }

    /// Its score along a direction, and that of the higher side.
    fn scores(&self, direction: &DVector<f32>) -> [f32; 2] {
        let [before, after] = self.sides.each_ref().map(|side| side.dot(direction));
        [self.own.dot(direction), before.max(after)]
    }
}

/// Fisher's discriminant between some patches and the ground beside them. A patch is judged by what the others give.
struct Detector {
    direction: Vec<f32>,
    /// How far a patch stands above its sides, and the deviation of any row from the ground about it.
    height: f32,
    deviation: f32,
    /// The share of what tells the patches from the whole drive that their sides lack.
    unlikeness: f32,
}

impl Detector {
    fn new(x: &MovingFrames, whiten: &Projection, rows: &[usize]) -> Result<Self, Error> {
        let all = Vec::from_iter(patches(rows));
        let patches = Patch::of(x, whiten, &Vec::from_iter(evenly_spaced(all.len(), MOST_PATCHES).map(|at| all[at])))?;
        let held_out = |vector: fn(&Patch) -> DVector<f32>| {
            let parts = Vec::from_iter(patches.iter().map(vector));
            let (sum, others) = (parts.iter().sum::<DVector<f32>>(), (parts.len() - 1).max(1) as f32);
            let scores = patches.iter().zip(&parts).map(|(patch, part)| patch.scores(&((&sum - part) / others)));
            (Vec::from_iter(scores), sum / parts.len() as f32)
        };
        let ((against_sides, direction), (against_drive, _)) =
            (held_out(Patch::contrast), held_out(|patch| patch.own.clone()));
        let direction = Vec::from_iter(whiten.matrix().rows().map(|row| dot(row, direction.as_slice())));
        let heights = || against_sides.iter().map(|[own, side]| own - side);
        let height = median(heights()).unwrap_or(0.0);
        let faint = heights().filter(|&own| own < FAINT_HEIGHT * height).count();
        let [own, side] = [0, 1].map(|at| median(against_drive.iter().map(|scores| scores[at])).unwrap_or(0.0));

        let score = |row: usize| dot(&x.row(row.min(x.height() - 1)), &direction);
        let steps = evenly_spaced(x.height(), SAMPLE_ROWS).map(|row| (score(row) - score(row + FLANK.start)).abs());
        // The median difference of two normal numbers is about their deviation.
        let deviation = median(steps).unwrap_or(0.0);
        let all_show = own > 0.0 && faint as f32 <= MOST_FAINT * patches.len() as f32;
        Ok(Self { direction, height, deviation, unlikeness: if all_show { 1.0 - side / own } else { 0.0 } })
    }

    fn is_brief(&self) -> bool {
        self.height.max(0.0) * self.unlikeness.min(MOST_UNLIKENESS) > LEAST_DEVIATIONS * self.deviation
    }
}
