use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use underfoot_dense::vector::nearest_distance;
use underfoot_dense::{Error, Table};

/// Stands for the distance of a point so large that the sum overflows.
const FARTHEST: f32 = 1e30;

/// Tells an input that is unlike the training data, by its squared distance from the nearest of some training points.
///
/// A classifier may scale that distance by other signs of doubt. The result is its *novelty score*.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Novelty {
    /// The training points that are remembered.
    pub prototypes: Table,
    /// The novelty score above which an input is unknown.
    pub limit: f32,
}

impl Novelty {
    /// Remembers `prototypes`.
    pub fn new(prototypes: Table, limit: f32) -> Self {
        Self { prototypes, limit }
    }

    /// The squared distance from `point` to the nearest prototype.
    pub fn distance(&self, point: &[f32]) -> f32 {
        nearest(point, self.prototypes.rows()).unwrap_or(FARTHEST)
    }

    /// The same for each training point in `probes`, to set the limit by. A probe must not vouch for itself, so the
    /// prototypes that `is_related(probe, prototype)` accepts are passed over. `None` means that all were.
    pub fn held_out_distances(
        &self,
        probes: &Table,
        is_related: impl Fn(usize, usize) -> bool + Sync,
    ) -> Vec<Option<f32>> {
        let distance = |probe| {
            let others = self.prototypes.rows().enumerate().filter(|&(prototype, _)| !is_related(probe, prototype));
            nearest(probes.row(probe), others.map(|(_, prototype)| prototype))
        };
        (0..probes.height()).into_par_iter().map(distance).collect()
    }

    /// Whether an input with this novelty score is like the training data.
    pub fn is_familiar(&self, score: f32) -> bool {
        score <= self.limit
    }

    /// Checks that it holds finite points of this width.
    pub fn check(&self, width: usize) -> Result<(), Error> {
        match self.prototypes.points()? {
            points if points.is_empty() => Err(Error::TooFewRows { needed: 1, found: 0 }),
            points if points.dimensions() != width => Err(Error::Width { expected: width, found: points.dimensions() }),
            _ => Ok(()),
        }
    }
}

fn nearest<'a>(point: &[f32], prototypes: impl Iterator<Item = &'a [f32]>) -> Option<f32> {
    nearest_distance(point, prototypes).map(|distance| distance.min(FARTHEST))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_does_not_vouch_for_itself() {
        let novelty = Novelty::new(Table::new(vec![0.0, 0.0, 3.0, 4.0], 2).unwrap(), 1.0);
        assert_eq!((novelty.distance(&[3.0, 3.0]), novelty.distance(&[f32::NAN, 0.0])), (1.0, FARTHEST));
        assert_eq!(novelty.held_out_distances(&novelty.prototypes, |probe, other| probe >= other), [Some(25.0), None]);
    }
}
