//! Nearest-neighbour and temporal graphs and their Laplacians.
