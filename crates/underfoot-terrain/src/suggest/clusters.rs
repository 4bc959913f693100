use fastrand::Rng;
use rayon::prelude::*;

use super::Picks;
use crate::rows::{Rows, add_scaled, spread, squared_distance};

/// Longer drives are clustered by this many evenly spaced frames.
const MOST_ROWS: usize = 10_000;
const MOST_ROUNDS: usize = 20;

/// Takes one row at random from each k-means cluster.
pub(super) fn pick(features: &Rows, picks: &mut Picks, rng: &mut Rng) {
    let mut rows: Vec<usize> = spread(features.len(), MOST_ROWS).collect();
    rng.shuffle(&mut rows);
    let clusters = k_means(&features.select(&rows), picks.count.clamp(1, rows.len()));
    let mut is_served = vec![false; rows.len()];
    for (&row, cluster) in rows.iter().zip(clusters) {
        is_served[cluster] = is_served[cluster] || picks.take(row);
    }
}

/// Lloyd's algorithm, starting from the first `count` points. Returns each point's cluster.
fn k_means(points: &Rows, count: usize) -> Vec<usize> {
    let mut centres = points.select(&Vec::from_iter(0..count));
    let mut clusters = Vec::new();
    for _ in 0..MOST_ROUNDS {
        let nearest = |point: &[f32]| {
            let distances = centres.iter().map(|centre| squared_distance(point, centre)).enumerate();
            distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(cluster, _)| cluster)
        };
        let assigned: Vec<usize> = points.values.par_chunks(points.width).map(nearest).collect();
        if assigned == clusters {
            break;
        }
        clusters = assigned;
        let mut sizes = vec![0usize; count];
        clusters.iter().for_each(|&cluster| sizes[cluster] += 1);
        (0..count).filter(|&cluster| sizes[cluster] > 0).for_each(|cluster| centres[cluster].fill(0.0));
        for (point, &cluster) in points.iter().zip(&clusters) {
            add_scaled(&mut centres[cluster], 1.0 / sizes[cluster] as f32, point);
        }
    }
    clusters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_poor_start_still_finds_two_groups() {
        let points = Rows { width: 1, values: vec![0.0, 1.0, 10.0, 11.0, 0.5, 12.0] };
        assert_eq!(k_means(&points, 2), [0, 0, 1, 1, 0, 1]);
    }
}
