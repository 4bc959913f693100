use std::convert::Infallible;

use crate::error::check_entries;
use crate::graph::collect_rows;
use crate::{Error, Graph, Sparse};

/// Which Laplacian to form from the weights `W` and the diagonal matrix of degrees `D`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Normalisation {
    /// `D - W`
    Plain,
    /// `I - D^(-1/2) W D^(-1/2)`
    #[default]
    Symmetric,
    /// `I - D^(-1) W`, which is not symmetric.
    RandomWalk,
}

impl Graph {
    /// The graph's Laplacian.
    ///
    /// A graph has no loops, so they never count towards a degree, and a node without edges gets a row of zeros.
    /// SciPy's `csgraph.laplacian` does both the same way.
    pub fn laplacian(&self, normalisation: Normalisation) -> Sparse {
        let degrees = self.degrees();
        let roots: Vec<_> = degrees.iter().map(|degree| degree.sqrt()).collect();
        let Ok(laplacian) = collect_rows(self.nodes(), self.weights().nnz() + self.nodes(), |node, row| {
            let divisor = |other: usize| match normalisation {
                Normalisation::Plain => 1.0,
                Normalisation::Symmetric => roots[node] * roots[other],
                Normalisation::RandomWalk => degrees[node],
            };
            row.extend(self.edges_of(node).map(|(other, weight)| (other as u32, -weight / divisor(other))));
            if !row.is_empty() {
                let diagonal = if normalisation == Normalisation::Plain { degrees[node] } else { 1.0 };
                row.insert(row.partition_point(|&(other, _)| (other as usize) < node), (node as u32, diagonal));
            }
            Ok::<_, Infallible>(())
        });
        laplacian
    }
}

/// A square matrix to the power `exponent`. Powers of a Laplacian ask for smoothness of a higher order.
///
/// # Errors
/// The matrix is not square, `exponent` is above 16, or a product could pass 500 million entries.
pub fn power(matrix: &Sparse, exponent: u32) -> Result<Sparse, Error> {
    let size = matrix.rows();
    if size != matrix.cols() {
        return Err(Error::SizeMismatch { left: size, right: matrix.cols() });
    }
    if exponent > 16 {
        return Err(Error::Setting { name: "the exponent", value: exponent.into(), expected: "at most 16" });
    }
    let matrix = matrix.to_csr();
    let lengths: Vec<_> = matrix.outer_iterator().map(|row| row.nnz()).collect();
    (0..exponent).try_fold(Sparse::eye(size), |product, _| {
        let reached = product.outer_iterator().map(|row| row.iter().map(|(via, _)| lengths[via]).sum::<usize>());
        check_entries(reached.map(|entries| entries.min(size)).sum())?;
        Ok(&product * &matrix)
    })
}
