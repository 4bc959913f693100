//! The steps of a plan. Each can compute any band of its output's rows, which is how threads share it.

use std::ops::Range;

use crate::kernel::conv::Conv;
use crate::kernel::depthwise::Depthwise;
use crate::kernel::pixels::{self, Placement};
use crate::kernel::plain::Plain;
use crate::kernel::winograd::Winograd;
use crate::kernel::{Cpu, Shape, UNCLAMPED};

pub(super) enum Op {
    Pad(Placement),
    /// A second input is its shortcut.
    Conv(Conv),
    Winograd(Winograd),
    Depthwise(Depthwise),
    /// A second input is the projection's shortcut.
    Bottleneck(Box<Bottleneck>),
    Norm {
        scale: Vec<f32>,
        shift: Vec<f32>,
    },
    Plain(Plain),
}

pub(super) struct Step {
    pub op: Op,
    /// Values while the plan is being built, and buffers after that.
    pub inputs: Vec<usize>,
    pub output: usize,
    pub shape: Shape,
}

impl Step {
    /// A band starts at a multiple of this many rows.
    pub(super) fn row_multiple(&self) -> usize {
        if let Op::Winograd(conv) = &self.op { conv.tile[0] } else { 1 }
    }

    pub(super) fn workspace_len(&self) -> usize {
        match &self.op {
            Op::Winograd(conv) => conv.workspace_len(),
            Op::Bottleneck(block) => block.ring_len() + block.depthwise.output.row_len(),
            _ => 0,
        }
    }

    /// Fills `output` with whole rows from `first_row` on. `input` gives each whole input map by its position.
    pub(super) fn run<'a>(
        &self,
        cpu: Cpu,
        input: impl Fn(usize) -> &'a [f32],
        first_row: usize,
        output: &mut [f32],
        workspace: &mut [f32],
    ) {
        let rows = first_row..first_row + output.len() / self.shape.row_len();
        let shortcut = (self.inputs.len() == 2).then(|| input(1));
        match &self.op {
            Op::Pad(placement) => placement.run(input(0), first_row, output),
            Op::Conv(conv) => conv.run(input(0), shortcut, rows, output),
            Op::Winograd(conv) => conv.run(input(0), rows, output, workspace),
            Op::Depthwise(conv) => conv.run(input(0), first_row, output),
            Op::Bottleneck(block) => block.run(input(0), shortcut, rows, output, workspace),
            Op::Norm { scale, shift } => {
                let input = &input(0)[first_row * self.shape.row_len()..];
                pixels::scale_channels(cpu, scale, shift, UNCLAMPED, input, output);
            }
            Op::Plain(plain) => plain.run(cpu, input, first_row, output),
        }
    }
}

/// A convolution, a depthwise one and a pointwise one, run a row at a time so that the wide maps between them never
/// leave the cache.
pub(super) struct Bottleneck {
    pub expand: Conv,
    pub depthwise: Depthwise,
    pub project: Conv,
}

impl Bottleneck {
    fn ring_len(&self) -> usize {
        self.depthwise.window.kernel[0] * self.depthwise.input.row_len()
    }

    fn run(
        &self,
        input: &[f32],
        shortcut: Option<&[f32]>,
        rows: Range<usize>,
        output: &mut [f32],
        workspace: &mut [f32],
    ) {
        let Depthwise { window, input: expanded, .. } = self.depthwise;
        let (ring, filtered) = workspace.split_at_mut(self.ring_len());
        let filtered = &mut filtered[..self.depthwise.output.row_len()];
        let mut done = 0;
        for (row, output) in rows.zip(output.chunks_exact_mut(self.project.output.row_len())) {
            let needed = window.covered(0, row, expanded.size.height);
            for y in needed.start.max(done)..needed.end {
                self.expand.run(input, None, y..y + 1, &mut ring[y % window.kernel[0] * expanded.row_len()..]);
            }
            done = needed.end;
            self.depthwise.run(ring, row, filtered);
            self.project.run(filtered, shortcut.map(|map| &map[row * output.len()..]), 0..1, output);
        }
    }
}
