//! Row-major tables of numbers, and what is done to them: products, sums, quantiles, scaling, whitening and k-means.
//!
//! A row is one example. [`Points`] borrows rows and [`Table`] owns them. Both carry their shape, and calls that take
//! rows take anything [`Tabular`], so a nalgebra matrix goes in as it is, and never as its column-major slice.
//!
//! ```
//! use underfoot_dense::nalgebra::DMatrix;
//! use underfoot_dense::{Standardizer, Table};
//!
//! let matrix = DMatrix::from_row_slice(2, 2, &[1.0_f32, 10.0, 3.0, 30.0]);
//! let scaled: Table = Standardizer::of(&matrix)?.transform(&matrix)?;
//! assert_eq!(scaled.row(0), [-1.0, -1.0]);
//! assert_eq!(scaled.to_matrix()[(1, 0)], 1.0);
//! # Ok::<(), underfoot_dense::Error>(())
//! ```

mod aligned;
mod error;
mod k_means;
#[doc(hidden)]
pub mod kernel;
mod points;
mod projection;
mod real;
mod standardizer;
mod symmetric;
mod table;
mod tabular;
pub mod vector;

pub use aligned::AlignedBuffer;
pub use error::Error;
pub use k_means::Centroids;
pub use nalgebra;
pub use points::{Points, second_moment};
pub use projection::Projection;
pub use real::Real;
pub use standardizer::Standardizer;
pub use table::Table;
pub use tabular::Tabular;
