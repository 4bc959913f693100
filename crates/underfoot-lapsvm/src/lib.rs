//! Multi-class Laplacian support vector machines, trained in the primal.
