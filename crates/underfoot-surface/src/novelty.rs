//! Telling a photo that is unlike the labelled ones.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Preparation;
use crate::parallel::Observation;
use crate::statistics::{Columns, Scaler, Taps, all_finite, sum_pairs};

/// The most training photos that are remembered.
pub(crate) const PROTOTYPES: usize = 256;
/// The most other photos and views that set the limit.
const PROBES: usize = 512;
/// The limit is this many times the squared distance within which 95% of the probes find a prototype.
const MARGIN: f32 = 1.15;
/// Keeps the logarithm of a flat channel's deviation finite.
pub(crate) const LEAST_DEVIATION: f32 = 0.01;

/// One view of a labelled photo.
pub(crate) struct Seen<'a> {
    pub(crate) observation: &'a Observation,
    /// The same for all views of one photo.
    pub(crate) photo: usize,
}

/// A photo is unknown if its early layers' statistics are far from every prototype's, or if it has under half the
/// brightness or contrast of nearly all training photos. The second rule catches a covered lens among plain, dark
/// classes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Novelty {
    pub(crate) means: Columns,
    pub(crate) deviations: Columns,
    pub(crate) scaler: Scaler,
    pub(crate) prototypes: Vec<f32>,
    pub(crate) limit: f32,
    /// The least [`exposure`].
    pub(crate) floors: [f32; 2],
}

impl Novelty {
    /// `photos` should take the classes in turn, since the first ones become the prototypes.
    pub(crate) fn fit(taps: &Taps, preparation: &Preparation, photos: &[Seen<'_>], views: &[Seen<'_>]) -> Self {
        let (means, deviations) = (taps.means(taps.early()), taps.deviations(taps.early()));
        let width = means.len() + deviations.len();
        let kept = &photos[..photos.len().min(PROTOTYPES)];
        let mut prototypes: Vec<f32> =
            kept.iter().flat_map(|seen| describe(&means, &deviations, &seen.observation.output)).collect();
        let scaler = Scaler::fit(&prototypes, width);
        scaler.apply(&mut prototypes);

        let black: f32 = preparation.mean().iter().zip(preparation.deviation()).map(|(mean, by)| -mean / by).sum();
        let least = |part: usize| quantile(photos.iter().map(|seen| seen.observation.exposure[part]).collect(), 0.01);
        let floors = [0.5 * (least(0) + black), 0.5 * least(1)];
        let mut novelty = Self { means, deviations, scaler, prototypes, limit: 0.0, floors };

        let probes: Vec<_> = photos.iter().take(PROBES).chain(views.iter().take(PROBES)).collect();
        let to_nearest_other = probes.par_iter().map_init(Vec::new, |description, probe| {
            let others = novelty.distances(&probe.observation.output, description).zip(kept);
            others.filter(|(_, kept)| kept.photo != probe.photo).map(|(distance, _)| distance).reduce(f32::min)
        });
        novelty.limit = MARGIN * quantile(to_nearest_other.map(Option::unwrap_or_default).collect(), 0.95);
        novelty
    }

    pub(crate) fn is_familiar(&self, input: &[f32], output: &[f32], description: &mut Vec<f32>) -> bool {
        exposure(input).iter().zip(self.floors).all(|(&found, floor)| found >= floor)
            && self.distances(output, description).any(|distance| distance <= self.limit)
    }

    pub(crate) fn is_sound(&self, output_len: usize) -> bool {
        let width = self.means.len() + self.deviations.len();
        self.means.fit_in(output_len)
            && self.deviations.fit_in(output_len)
            && self.scaler.is_sound(width)
            && !self.prototypes.is_empty()
            && self.prototypes.len().is_multiple_of(width)
            && [&self.prototypes[..], &self.floors, &[self.limit]].into_iter().all(all_finite)
    }

    /// The squared distance to each prototype.
    fn distances<'a>(&'a self, output: &[f32], description: &'a mut Vec<f32>) -> impl Iterator<Item = f32> + use<'a> {
        description.clear();
        description.extend(describe(&self.means, &self.deviations, output));
        self.scaler.apply(description);
        let prototypes = self.prototypes.chunks_exact(description.len());
        prototypes.map(|prototype| sum_pairs(prototype, description, |a, b| (a - b) * (a - b)))
    }
}

fn describe(means: &Columns, deviations: &Columns, output: &[f32]) -> impl Iterator<Item = f32> {
    means.of(output).chain(deviations.of(output).map(|deviation| (deviation + LEAST_DEVIATION).ln()))
}

/// The brightness and contrast of a prepared photo: the sums over the colours of their means, and of their deviations.
pub(crate) fn exposure(input: &[f32]) -> [f32; 2] {
    // Whole pixels fill the lanes, so that each lane sees one colour. Measuring from the first pixel keeps the digits
    // of a nearly flat photo.
    const LANES: usize = 12;
    let origin: [f32; LANES] = std::array::from_fn(|lane| input[lane % 3]);
    let (mut sums, mut squares) = ([0.0_f32; LANES], [0.0_f32; LANES]);
    let mut add = |values: &[f32]| {
        for (lane, value) in values.iter().enumerate() {
            sums[lane] += value - origin[lane];
            squares[lane] += (value - origin[lane]) * (value - origin[lane]);
        }
    };
    let (rows, rest) = input.as_chunks::<LANES>();
    rows.iter().for_each(|row| add(row));
    add(rest);
    let mean =
        |lanes: &[f32; LANES], colour| lanes.iter().skip(colour).step_by(3).sum::<f32>() / (input.len() / 3) as f32;
    (0..3).fold([0.0; 2], |[brightness, contrast], colour| {
        let (offset, square) = (mean(&sums, colour), mean(&squares, colour));
        [brightness + origin[colour] + offset, contrast + (square - offset * offset).max(0.0).sqrt()]
    })
}

fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let rank = (share * (values.len() - 1) as f32).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

#[cfg(test)]
mod tests {
    #[test]
    fn exposure_sums_each_colours_mean_and_deviation() {
        let input = [[1.0, 5.0, 0.0], [3.0, 5.0, 4.0]].as_flattened().repeat(7);
        approx::assert_abs_diff_eq!(
            super::exposure(&input)[..],
            [2.0 + 5.0 + 2.0, 1.0 + 0.0 + 2.0][..],
            epsilon = 1e-5
        );
    }
}
