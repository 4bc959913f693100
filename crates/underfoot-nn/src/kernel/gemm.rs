//! The matrix product behind every dense convolution, forward and backward.
//!
//! The left matrix is read in place through two [`Grid`]s, so image patches are never copied out. The right one is
//! packed once. Bias, shortcut and activation are applied while the sums are still in registers.
//!
//! The same code multiplies 8-bit integers, four to each `f32`: see [`super::integer`].

mod grid;
mod tile;

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::{Buffer, Cpu, dot};
pub(crate) use grid::Grid;
use tile::{Strip, tile_limits};

/// The floats of the left matrix that stay in the level-2 cache while the panels of the right one pass.
const LEFT_BLOCK: usize = 64 * 1024;
/// A right matrix of up to this many floats stays in the level-1 cache, and needs no prefetching.
const SMALL_RIGHT: usize = 6 * 1024;

/// A matrix whose element `(i, k)` is `data[rows.offset(i) + depth.offset(k)]`.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    pub data: &'a [f32],
    pub rows: Grid,
    pub depth: Grid,
}

impl Left<'_> {
    pub(crate) fn transposed(self) -> Self {
        Self { data: self.data, rows: self.depth, depth: self.rows }
    }
}

/// What is added to the product before it is clamped.
#[derive(Clone, Copy)]
pub(crate) enum Addend<'a> {
    Nothing,
    /// A matrix laid out like the output.
    Matrix(&'a [f32]),
    /// What the output held before.
    Output,
}

/// Right-hand matrices of one shape.
pub(crate) struct Packed {
    layout: Panels,
    data: Buffer,
}

impl Packed {
    pub(crate) fn zeros(cpu: Cpu, matrices: usize, depth: usize, columns: usize) -> Self {
        let layout = Panels::new(cpu, depth, columns, false);
        Self { data: Buffer::zeros(matrices * layout.len()), layout }
    }

    pub(crate) fn integer_zeros(cpu: Cpu, depth: usize, columns: usize) -> Self {
        let layout = Panels::new(cpu, depth, columns, true);
        Self { data: Buffer::zeros(layout.len()), layout }
    }

    pub(crate) fn len(&self) -> usize {
        self.data.len()
    }

    /// Replaces all with one matrix, whose rows are padded to whole vectors, and no biases.
    pub(crate) fn replace(&mut self, matrix: &[f32]) {
        let Self { layout, data } = self;
        layout.depth = matrix.len() / layout.pitch;
        data.set_len(layout.len());
        for panel in &layout.panels {
            data[panel.start * layout.panel_rows()..][..panel.len()].fill(0.0);
        }
        layout.set_rows(data, matrix.chunks_exact(layout.pitch));
    }

    pub(crate) fn set_initial_sums(&mut self, sums: &[f32]) {
        self.layout.scatter(&mut self.data, 0, sums);
    }

    pub(crate) fn set_row(&mut self, matrix: usize, row: usize, values: &[f32]) {
        self.layout.scatter(&mut self.data[matrix * self.layout.len()..], row + 1, values);
    }

    /// [`Panels::multiply`] by one of the matrices.
    pub(crate) fn multiply(
        &self,
        matrix: usize,
        left: Left<'_>,
        rows: Range<usize>,
        addend: Addend<'_>,
        clamp: [f32; 2],
        output: &mut [f32],
    ) {
        self.layout.multiply(&self.data[matrix * self.layout.len()..], left, rows, addend, clamp, output);
    }
}

/// The layout of a right-hand matrix, in panels a few vectors wide. Each panel starts with the initial sums.
pub(super) struct Panels {
    cpu: Cpu,
    depth: usize,
    /// The columns, padded to whole vectors.
    pub pitch: usize,
    panels: Vec<Range<usize>>,
    /// If so, each row of the left matrix ends in its scale, and each panel in a row of scales and one of biases.
    is_integer: bool,
}

impl Panels {
    pub(super) fn new(cpu: Cpu, depth: usize, columns: usize, is_integer: bool) -> Self {
        assert!(!is_integer || (dot::is_supported(cpu) && depth.is_multiple_of(dot::words_at_once(cpu.lanes))));
        let pitch = cpu.pitch(columns);
        let vectors = pitch / cpu.lanes;
        let count = vectors.div_ceil(tile_limits(cpu.lanes, is_integer).vectors);
        let edge = |panel: usize| panel * vectors / count * cpu.lanes;
        let panels = (0..count).map(|panel| edge(panel)..edge(panel + 1)).collect();
        Self { cpu, depth, pitch, panels, is_integer }
    }

    fn panel_rows(&self) -> usize {
        self.depth + if self.is_integer { 3 } else { 1 }
    }

    pub(super) fn len(&self) -> usize {
        self.panel_rows() * self.pitch
    }

    /// Writes the initial sums to slot 0, or a row to the slot after its index.
    pub(super) fn scatter(&self, data: &mut [f32], slot: usize, values: &[f32]) {
        for panel in &self.panels {
            let part = &values[panel.start.min(values.len())..panel.end.min(values.len())];
            data[panel.start * self.panel_rows() + slot * panel.len()..][..part.len()].copy_from_slice(part);
        }
    }

    pub(super) fn set_rows<'a>(&self, data: &mut [f32], rows: impl Iterator<Item = &'a [f32]>) {
        (1..).zip(rows).for_each(|(slot, row)| self.scatter(data, slot, row));
    }

    pub(super) fn set_columns<'a>(&self, data: &mut [f32], mut columns: impl Iterator<Item = &'a [f32]>) {
        for panel in &self.panels {
            let rows = &mut data[panel.start * self.panel_rows() + panel.len()..];
            for (index, column) in (0..panel.len()).zip(&mut columns) {
                rows.chunks_exact_mut(panel.len()).zip(column).for_each(|(row, &value)| row[index] = value);
            }
        }
    }

    /// Writes `clamp(left[rows] * right + bias + addend)` to `output`, a padded row at a time. `right` starts with a
    /// matrix in this layout.
    pub(super) fn multiply(
        &self,
        right: &[f32],
        left: Left<'_>,
        rows: Range<usize>,
        addend: Addend<'_>,
        clamp: [f32; 2],
        output: &mut [f32],
    ) {
        let (row_grid, depth) = (left.rows.merged(rows.end), left.depth.merged(self.depth));
        assert!(!rows.is_empty() && row_grid.is_ascending() && depth.is_ascending());
        assert!(
            self.depth.is_multiple_of(depth.len) && (!self.is_integer || (depth.len, depth.step) == (self.depth, 1))
        );
        assert!(
            row_grid.offset(rows.end - 1) + depth.offset(self.depth - 1) + usize::from(self.is_integer)
                < left.data.len()
        );
        let output = output[..rows.len() * self.pitch].as_mut_ptr();
        let addend = match addend {
            Addend::Nothing => None,
            Addend::Matrix(matrix) => Some(matrix[..rows.len() * self.pitch].as_ptr()),
            Addend::Output => Some(output.cast_const()),
        };
        let panel_rows = self.panel_rows();

        let tallest = tile_limits(self.cpu.lanes, self.is_integer).rows;
        let is_small = right.len() <= SMALL_RIGHT;
        let tiles_in_block = (LEFT_BLOCK / self.depth / tallest).clamp(8, 32);
        let block_len = rows.len().div_ceil(rows.len().div_ceil(tiles_in_block * tallest));
        for first in rows.clone().step_by(block_len) {
            // Tiles of two neighbouring heights cover the block, so none is short and slow.
            let count = block_len.min(rows.end - first);
            let tiles = count.div_ceil(tallest);
            let (height, taller) = (count / tiles, count % tiles);
            for panel in &self.panels {
                let weights = &right[panel.start * panel_rows..panel.end * panel_rows];
                // The next panel is fetched from memory, evenly, while this one is in use.
                let prefetch_step =
                    if is_small { 32 } else { (size_of::<f32>() * panel.len()).div_ceil(tiles).min(64) };
                let mut prefetch = weights.as_ptr_range().end.cast::<u8>();
                let mut row = first;
                for (height, tiles) in [(height + 1, taller), (height, tiles - taller)] {
                    if tiles == 0 {
                        continue;
                    }
                    let offset = (row - rows.start) * self.pitch + panel.start;
                    let strip = Strip {
                        left: left.data.as_ptr(),
                        rows: row_grid,
                        first_row: row,
                        tiles,
                        depth,
                        depth_lines: self.depth / depth.len,
                        right: weights.as_ptr(),
                        prefetch,
                        prefetch_step,
                        addend: addend.map(|addend| addend.wrapping_add(offset)),
                        output: output.wrapping_add(offset),
                        pitch: self.pitch,
                        clamp,
                    };
                    // SAFETY: the assertions bound every offset into `left`. The strip's rows and the panel's columns
                    // lie within the output and the addend as sliced above, and `weights` is the whole panel.
                    dispatch!(self.cpu.level, simd => unsafe {
                        match self.is_integer {
                            false => run::<_, false>(simd, &strip, height, panel.len()),
                            true => run::<_, true>(simd, &strip, height, panel.len()),
                        }
                    });
                    row += height * tiles;
                    prefetch = prefetch.wrapping_add(tiles * self.depth * prefetch_step);
                }
            }
        }
    }
}

/// # Safety
/// As for [`Strip::run`].
#[inline(always)]
unsafe fn run<S: Simd, const INTEGER: bool>(simd: S, strip: &Strip, height: usize, width: usize) {
    const fn exists(lanes: usize, is_integer: bool, rows: usize, vectors: usize) -> bool {
        let limits = tile_limits(lanes, is_integer);
        rows <= limits.rows && vectors <= limits.vectors && (!is_integer || dot::is_compiled(lanes))
    }
    macro_rules! choose {
        ($($rows:literal)*; $vectors:tt) => { $(choose!($rows, $vectors);)* };
        ($rows:literal, [$($vectors:literal)*]) => { $(
            if const { exists(S::f32s::LEN, INTEGER, $rows, $vectors) } && (height, width) == ($rows, $vectors * S::f32s::LEN)
            {
                // SAFETY: the caller's promise.
                return unsafe { strip.run::<S, $rows, $vectors, INTEGER>(simd) };
            }
        )* };
    }
    choose!(1 2 3 4 5 6 7 8; [1 2 3]);
    unreachable!("no tile has {height} rows and {width} columns");
}
