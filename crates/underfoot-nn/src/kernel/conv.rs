//! Dense convolution as a matrix product over patches that are read in place.

use std::ops::Range;

use super::gemm::{Addend, Grid, Left, Packed};
use super::{Cpu, Shape};
use crate::Window;

/// A convolution's packed weights. Its input comes already padded, in the shape of [`Conv::source_for`].
pub(crate) struct Conv {
    pub weights: Packed,
    pub window: Window,
    pub source: Shape,
    pub output: Shape,
    pub clamp: [f32; 2],
}

impl Conv {
    /// The layout in which each row of a window is one run of floats: a border of zeros, and no gaps between pixels.
    pub(crate) fn source_for(window: Window, input: Shape) -> Shape {
        if window.taps() == 1 { input } else { Shape { size: window.padded(input.size), ..input.dense() } }
    }

    pub(crate) fn zeros(cpu: Cpu, window: Window, input: Shape, output: Shape, clamp: [f32; 2]) -> Self {
        let weights = Packed::zeros(cpu, 1, window.taps() * input.channels, output.channels);
        Self { weights, window, source: Self::source_for(window, input), output, clamp }
    }

    pub(crate) fn set(&mut self, weights: &[f32], bias: &[f32]) {
        self.weights.set_initial_sums(bias);
        for (index, row) in weights.chunks_exact(self.output.channels).enumerate() {
            self.weights.set_row(0, index, row);
        }
    }

    /// The matrix with a row for each output pixel, which holds that pixel's window.
    pub(crate) fn patches<'a>(&self, source: &'a [f32]) -> Left<'a> {
        let (stride, row_len) = (self.window.stride, self.source.row_len());
        Left {
            data: source,
            rows: Grid { len: self.output.size.width, step: stride * self.source.pitch, line_step: stride * row_len },
            depth: Grid { len: self.window.kernel[1] * self.source.channels, step: 1, line_step: row_len },
        }
    }

    /// Writes `rows` of the output to the start of `output`. The `shortcut` is a whole feature map.
    pub(crate) fn run(&self, source: &[f32], shortcut: Option<&[f32]>, rows: Range<usize>, output: &mut [f32]) {
        let addend = shortcut.map_or(Addend::Nothing, |map| Addend::Matrix(&map[rows.start * self.output.row_len()..]));
        let width = self.output.size.width;
        self.weights.multiply(
            0,
            self.patches(source),
            rows.start * width..rows.end * width,
            addend,
            self.clamp,
            output,
        );
    }
}
