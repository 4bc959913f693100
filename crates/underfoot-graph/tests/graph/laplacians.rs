use approx::assert_abs_diff_eq;
use proptest::prelude::*;
use underfoot_graph::{Error, Graph, Neighbours, Normalisation, Points, Sparse, Weighting, power};

use crate::{seeded, uniform};

fn on_a_line(x: &[f64], k: usize, weighting: Weighting) -> Graph {
    Graph::from_neighbours(&Neighbours::find(Points::new(x, 1).unwrap(), k).unwrap(), weighting).unwrap()
}

fn dense(matrix: &Sparse) -> Vec<f64> {
    matrix.to_dense().into_iter().collect()
}

fn times(matrix: &Sparse, vector: &[f64]) -> Vec<f64> {
    matrix.outer_iterator().map(|row| row.iter().map(|(column, value)| value * vector[column]).sum()).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn laplacians_are_symmetric_and_never_negative(rows in 5..80_usize, k in 1..5_usize, mu in 0.0..1.0, seed: u64) {
        let alike = on_a_line(&uniform(rows, seed), k, Weighting::SelfTuning);
        let graph = alike.merge(&Graph::temporal(&[2, rows - 2], 2, 0.5).unwrap(), mu, |w| w * w).unwrap();
        for normalisation in [Normalisation::Plain, Normalisation::RandomWalk] {
            let sums = times(&graph.laplacian(normalisation), &vec![1.0; rows]);
            prop_assert!(sums.iter().all(|sum| sum.abs() < 1e-12));
        }
        for normalisation in [Normalisation::Plain, Normalisation::Symmetric] {
            let (laplacian, f) = (graph.laplacian(normalisation), uniform(rows, !seed));
            prop_assert_eq!(&laplacian, &laplacian.transpose_view().to_csr());
            prop_assert!(times(&laplacian, &f).iter().zip(&f).map(|(a, b)| a * b).sum::<f64>() >= 0.0);
            let cubed = times(&laplacian, &times(&laplacian, &times(&laplacian, &f)));
            assert_abs_diff_eq!(times(&power(&laplacian, 3).unwrap(), &f)[..], cubed[..], epsilon = 1e-10);
        }
    }
}

#[test]
fn either_end_makes_an_edge_and_there_are_no_loops() {
    let laplacian = on_a_line(&[0.0, 1.0, 3.0], 1, Weighting::Unit).laplacian(Normalisation::Plain);
    assert_eq!(dense(&laplacian), [1.0, -1.0, 0.0, -1.0, 2.0, -1.0, 0.0, -1.0, 1.0]);
}

#[test]
fn weights_follow_their_formulas() {
    let weights =
        |weighting| on_a_line(&[0.0, 1.0, 3.0], 1, weighting).edges_of(1).map(|e| e.1.ln()).collect::<Vec<_>>();
    assert_abs_diff_eq!(weights(Weighting::Heat { t: 0.5 })[..], [-0.5, -2.0], epsilon = 1e-12);
    assert_abs_diff_eq!(weights(Weighting::SelfTuning)[..], [-1.0, -2.0], epsilon = 1e-12);
    let beside_duplicates = on_a_line(&[0.0, 0.0, 2.0], 1, Weighting::SelfTuning);
    assert_abs_diff_eq!(beside_duplicates.degrees()[2], (-1.0_f64).exp());
}

#[test]
fn loops_are_ignored_and_an_isolated_node_has_a_zero_row() {
    let edges = [(0, 0, 10.0), (1, 1, 10.0), (2, 2, 10.0), (0, 1, 8.0), (0, 2, 5.0), (1, 2, 3.0)];
    let laplacian = dense(&Graph::from_edges(4, edges).unwrap().laplacian(Normalisation::Symmetric));
    assert_abs_diff_eq!(laplacian[1], -0.668994, epsilon = 1e-6);
    assert_eq!(laplacian[12..], [0.0; 4]);
}

#[test]
fn repeated_edges_add_into_one_entry() {
    let graph = Graph::from_edges(3, [(0, 1, 1.0), (1, 2, 2.0), (1, 0, 0.5)]).unwrap();
    assert_eq!(graph.edges_of(0).collect::<Vec<_>>(), [(1, 1.5)]);
    let roots: Vec<_> = graph.degrees().iter().map(|degree| degree.sqrt()).collect();
    assert_abs_diff_eq!(times(&graph.laplacian(Normalisation::Symmetric), &roots)[..], [0.0; 3], epsilon = 1e-12);
}

#[test]
fn merging_mixes_then_bends() {
    let first = Graph::from_edges(3, [(0, 1, 1.0)]).unwrap();
    let second = Graph::from_edges(3, [(0, 1, 2.0), (1, 2, 4.0)]).unwrap();
    let merged = first.merge(&second, 0.25, |w| w * w).unwrap();
    assert_eq!(merged.edges_of(1).collect::<Vec<_>>(), [(0, 1.75 * 1.75), (2, 9.0)]);
    assert_eq!(first.merge(&second, 1.0, |w| w).unwrap(), first);
}

#[test]
fn time_edges_stay_within_their_run() {
    let graph = Graph::temporal(&[4, 0, 1, 2], 2, 0.25).unwrap();
    assert_eq!(graph.components(), [0, 0, 0, 0, 1, 2, 2]);
    assert_eq!(graph.edges_of(3).collect::<Vec<_>>(), [(1, (-4.0_f64).exp()), (2, (-1.0_f64).exp())]);
    let cut = graph.map_weights(|from, to, weight| if from < 2 && to >= 2 { 0.0 } else { weight }).unwrap();
    assert_eq!(cut.components(), [0, 0, 1, 1, 2, 3, 3]);
    assert_eq!(Graph::temporal(&[], 2, 1.0).unwrap().laplacian(Normalisation::Symmetric).shape(), (0, 0));
}

#[test]
fn bad_edges_and_settings_are_named() {
    assert_eq!(Graph::from_edges(2, [(0, 2, 1.0)]), Err(Error::Node { from: 0, to: 2, nodes: 2 }));
    assert_eq!(Graph::from_edges(2, [(0, 1, -1.0)]), Err(Error::Weight { from: 0, to: 1, weight: -1.0 }));
    let graph = Graph::temporal(&[3], usize::MAX, 1.0).unwrap();
    assert!(matches!(graph.map_weights(|_, _, _| f64::NAN), Err(Error::Weight { .. })));
    assert!(matches!(graph.merge(&graph, 1.5, |w| w), Err(Error::Setting { name: "mu", .. })));
    assert!(matches!(Graph::temporal(&[3], 1, f64::NAN), Err(Error::Setting { .. })));
    assert!(matches!(Graph::temporal(&[1_000_000], 1_000_000, 1.0), Err(Error::TooLarge { .. })));
}
