//! The joint probabilities `p` of neighbouring rows.

use rayon::prelude::*;
use underfoot_graph::{Error, Neighbours, Points};

/// For each row, its neighbours and their affinities. They are symmetric, and sum to one over all rows.
pub(super) struct Affinities(Vec<Vec<(u32, f32)>>);

impl Affinities {
    pub(super) fn new(points: Points<'_, f32>, perplexity: f64) -> Result<Self, Error> {
        let count = points.len();
        let neighbours = Neighbours::exact(points, ((3.0 * perplexity) as usize).min(count - 1))?;
        let perplexity = perplexity.min(neighbours.k() as f64 / 3.0).max(1.0);
        let chances = |row| conditional(neighbours.squared_distances(row), perplexity);
        let conditionals: Vec<Vec<f64>> = (0..count).into_par_iter().map(chances).collect();

        let mut rows = vec![Vec::new(); count];
        for (row, chances) in conditionals.iter().enumerate() {
            for (&other, chance) in neighbours.of(row).iter().zip(chances).filter(|&(_, &chance)| chance > 1e-12) {
                let half = (chance / (2 * count) as f64) as f32;
                rows[row].push((other, half));
                rows[other as usize].push((row as u32, half));
            }
        }
        for row in &mut rows {
            row.sort_by_key(|&(other, _)| other);
            *row =
                row.chunk_by(|a, b| a.0 == b.0).map(|both| (both[0].0, both.iter().map(|edge| edge.1).sum())).collect();
        }
        Ok(Self(rows))
    }

    #[inline]
    pub(super) fn of(&self, row: usize) -> &[(u32, f32)] {
        &self.0[row]
    }
}

/// Gaussian chances over rising squared distances, with the width that gives this perplexity, found by bisection.
fn conditional(squared_distances: &[f64], perplexity: f64) -> Vec<f64> {
    let nearest = squared_distances[0];
    let spread = (squared_distances[squared_distances.len() - 1] - nearest).max(f64::MIN_POSITIVE);
    let mut chances = vec![0.0; squared_distances.len()];
    let (mut low, mut high) = (-5.0_f64, 25.0_f64);
    for _ in 0..20 {
        let middle = (low + high) / 2.0;
        let (precision, mut total, mut energy) = (middle.exp(), 0.0, 0.0);
        for (chance, distance) in chances.iter_mut().zip(squared_distances) {
            let exponent = precision * ((distance - nearest) / spread);
            *chance = (-exponent).exp();
            (total, energy) = (total + *chance, energy + exponent * *chance);
        }
        chances.iter_mut().for_each(|chance| *chance /= total);
        let entropy = total.ln() + energy / total;
        (low, high) = if entropy > perplexity.ln() { (middle, high) } else { (low, middle) };
    }
    chances
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chances_have_the_perplexity_asked_for() {
        let distances: Vec<f64> = (0..90).map(|rank| 1e-7 * f64::from(rank + 5).sqrt()).collect();
        let entropy: f64 = super::conditional(&distances, 30.0).iter().map(|p| -p * p.ln()).sum();
        assert!((entropy.exp() - 30.0).abs() < 0.01);
    }
}
