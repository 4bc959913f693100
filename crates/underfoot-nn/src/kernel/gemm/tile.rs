//! The register tile of the matrix product.

use fearless_simd::prelude::*;

use super::grid::Grid;
use crate::kernel::{clamped, dot, has_32_registers, load, store};

pub(super) struct TileLimits {
    pub rows: usize,
    pub vectors: usize,
}

/// The largest tile whose sums, right-hand vectors and one broadcast fit in the registers.
pub(super) const fn tile_limits(lanes: usize, is_integer: bool) -> TileLimits {
    match (has_32_registers(lanes), is_integer) {
        (true, _) => TileLimits { rows: 8, vectors: 3 },
        (false, false) => TileLimits { rows: 6, vectors: 2 },
        // AVX2's dot product takes two words at a time, and more registers.
        (false, true) => TileLimits { rows: 4, vectors: 2 },
    }
}

/// Tiles of one shape, one below the other, that share a panel of the right matrix.
pub(super) struct Strip {
    pub left: *const f32,
    pub rows: Grid,
    pub first_row: usize,
    pub tiles: usize,
    pub depth: Grid,
    pub depth_lines: usize,
    pub right: *const f32,
    /// Memory to fetch ahead, `prefetch_step` bytes for each step in depth. It need not be valid.
    pub prefetch: *const u8,
    pub prefetch_step: usize,
    pub addend: Option<*const f32>,
    pub output: *mut f32,
    pub pitch: usize,
    pub clamp: [f32; 2],
}

impl Strip {
    /// # Safety
    /// `left` must be readable at every offset of the `tiles * ROWS` rows. `right` must hold `VECTORS` vectors for
    /// the biases and for each step in depth. `output` and `addend` must hold as many in each row, `pitch` apart.
    /// An `INTEGER` product reads one more step of `left` and two more of `right`, and needs a CPU that
    /// supports it.
    // Each shape gets a function of its own: inlined together, they spill each other's registers.
    #[inline(never)]
    pub(super) unsafe fn run<S: Simd, const ROWS: usize, const VECTORS: usize, const INTEGER: bool>(&self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe { self.multiply::<S, ROWS, VECTORS, INTEGER>(simd) },
        );
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "counted loops unroll into registers")]
    unsafe fn multiply<S: Simd, const ROWS: usize, const VECTORS: usize, const INTEGER: bool>(&self, simd: S) {
        let lanes = S::f32s::LEN;
        let steps = if INTEGER { dot::words_at_once(lanes) } else { 1 };
        let zero = S::f32s::splat(simd, 0.0);
        let Grid { len, step, line_step } = self.rows;
        let mut next_row = self.left.wrapping_add(self.rows.offset(self.first_row));
        let mut left_in_line = len - self.first_row % len;
        let (mut output, mut addend, mut ahead) = (self.output, self.addend, self.prefetch);
        for _ in 0..self.tiles {
            let mut rows = [next_row; ROWS];
            if left_in_line > ROWS {
                for row in 0..ROWS {
                    rows[row] = next_row.wrapping_add(row * step);
                }
                (next_row, left_in_line) = (next_row.wrapping_add(ROWS * step), left_in_line - ROWS);
            } else {
                for row in &mut rows {
                    *row = next_row;
                    (next_row, left_in_line) = match left_in_line {
                        1 => (next_row.wrapping_add(line_step - (len - 1) * step), len),
                        _ => (next_row.wrapping_add(step), left_in_line - 1),
                    };
                }
            }
            // SAFETY: these are exactly the accesses that `run` lists.
            unsafe {
                let mut right = self.right;
                let (mut initial, mut weights) = ([zero; VECTORS], [[zero; 2]; VECTORS]);
                for vector in 0..VECTORS {
                    initial[vector] = load(simd, right.add(vector * lanes));
                }
                let mut sums = [initial; ROWS];
                for depth_line in 0..self.depth_lines {
                    let mut offset = depth_line * self.depth.line_step;
                    for _ in 0..self.depth.len / steps {
                        for step in 0..steps {
                            right = right.add(VECTORS * lanes);
                            for vector in 0..VECTORS {
                                weights[vector][step] = load(simd, right.add(vector * lanes));
                            }
                        }
                        prefetch(ahead);
                        ahead = ahead.wrapping_add(steps * self.prefetch_step);
                        for row in 0..ROWS {
                            let mut value = [zero; 2];
                            for step in 0..steps {
                                value[step] = S::f32s::splat(simd, *rows[row].add(offset + step));
                            }
                            for vector in 0..VECTORS {
                                let (sum, weight) = (sums[row][vector], weights[vector]);
                                sums[row][vector] = if INTEGER {
                                    dot::add_dot(simd, sum, value, weight)
                                } else {
                                    value[0].mul_add(weight[0], sum)
                                };
                            }
                        }
                        offset += steps * self.depth.step;
                    }
                }
                if INTEGER {
                    for row in 0..ROWS {
                        let row_scale = S::f32s::splat(simd, *rows[row].add(self.depth.len));
                        for vector in 0..VECTORS {
                            let scale = load(simd, right.add((VECTORS + vector) * lanes));
                            let bias = load(simd, right.add((2 * VECTORS + vector) * lanes));
                            let sum = S::f32s::float_from(sums[row][vector].bitcast::<S::i32s>());
                            sums[row][vector] = (sum * row_scale).mul_add(scale, bias);
                        }
                    }
                }
                let (pitch, clamp) = (self.pitch, self.clamp);
                if let Some(addend) = &mut addend {
                    for row in 0..ROWS {
                        for vector in 0..VECTORS {
                            sums[row][vector] += load(simd, addend.add(vector * lanes));
                        }
                        *addend = addend.wrapping_add(pitch);
                    }
                }
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        store::<S>(clamped(simd, sums[row][vector], clamp), output.add(vector * lanes));
                    }
                    output = output.wrapping_add(pitch);
                }
            }
        }
    }
}

/// Asks for a line in the level-2 cache. Stable Rust offers this on x86 only.
#[inline(always)]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}
