//! Fills the short holes of one channel of a frame.
//!
//! A straight line across a hole has corners, whose power spills into every band and swamps the quiet ones. So the line
//! is only a start. The missing samples then move to where an autoregressive model of the frame is least surprised by
//! them (Janssen, Veldhuis and Vries, 1986).

use crate::MAX_MAGNITUDE;

const ORDER: usize = 12;
/// A model has at least this many samples for each coefficient.
const SAMPLES_AN_ORDER: usize = 6;
/// How often the model is fitted, and how often each missing sample is then moved.
const FITS: usize = 3;
const SWEEPS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Mender {
    longest_hole: usize,
    /// False where the input is so much faster than the frames that the line will do.
    refines: bool,
    is_missing: Vec<bool>,
    /// The errors of predicting sample `t` from those before it, and sample `t - order` from those after it.
    forward: Vec<f64>,
    backward: Vec<f64>,
}

impl Mender {
    pub(super) fn new(longest_hole: usize, longest_input: usize, refines: bool) -> Self {
        let errors = vec![0.0; if refines { longest_input } else { 0 }];
        Self {
            longest_hole,
            refines,
            is_missing: vec![false; longest_input],
            forward: errors.clone(),
            backward: errors,
        }
    }

    pub(super) fn longest_hole(&self) -> usize {
        self.longest_hole
    }

    /// Replaces each NaN. False if, after the first `lead_in` cells, a hole is too long or a third of them are NaN.
    pub(super) fn mend(&mut self, cells: &mut [f32], lead_in: usize) -> bool {
        cells.iter().zip(&mut self.is_missing).for_each(|(cell, is_missing)| *is_missing = cell.is_nan());
        if !self.draw_lines(cells, lead_in) {
            return false;
        }
        let order = ORDER.min(cells.len() / SAMPLES_AN_ORDER);
        if self.refines && order > 0 && self.is_missing[..cells.len()].contains(&true) {
            for _ in 0..FITS {
                let filter = self.fit(cells, order);
                (0..SWEEPS).for_each(|_| self.sweep(cells, &filter[..=order]));
            }
        }
        true
    }

    fn draw_lines(&mut self, cells: &mut [f32], lead_in: usize) -> bool {
        let (mut end, mut missing) = (0, 0);
        while let Some(offset) = cells[end..].iter().position(|value| value.is_nan()) {
            let start = end + offset;
            let run = cells[start..].iter().take_while(|value| value.is_nan()).count();
            end = start + run;
            missing += end.saturating_sub(start.max(lead_in));
            if (run > self.longest_hole && end > lead_in) || 3 * missing > cells.len() - lead_in {
                return false;
            }
            let (before, after) = (start.checked_sub(1).map(|index| cells[index]), cells.get(end).copied());
            let Some(to) = after.or(before) else { return false };
            if run > self.longest_hole {
                // A gap in the lead-in: nothing from before it may reach the frame.
                cells[..end].fill(to);
                self.is_missing[..end].fill(false);
                continue;
            }
            let from = before.unwrap_or(to);
            for (index, cell) in cells[start..end].iter_mut().enumerate() {
                *cell = from + (to - from) * (index + 1) as f32 / (run + 1) as f32;
            }
        }
        true
    }

    /// Burg's method. Gives the prediction-error filter, and leaves its errors from index `order` on.
    fn fit(&mut self, cells: &[f32], order: usize) -> [f64; ORDER + 1] {
        let (forward, backward) = (&mut self.forward[..cells.len()], &mut self.backward[..cells.len()]);
        let mean = cells.iter().map(|&cell| f64::from(cell)).sum::<f64>() / cells.len() as f64;
        forward.iter_mut().zip(cells).for_each(|(error, &cell)| *error = f64::from(cell) - mean);
        backward.copy_from_slice(forward);
        let mut filter = [0.0; ORDER + 1];
        filter[0] = 1.0;
        for stage in 1..=order {
            let (mut product, mut energy) = (0.0, f64::MIN_POSITIVE);
            for (ahead, behind) in forward[stage..].iter().zip(&backward[..]) {
                (product, energy) = (product + ahead * behind, energy + (ahead * ahead + behind * behind));
            }
            let reflection = -2.0 * product / energy;
            for (ahead, behind) in forward[stage..].iter_mut().zip(&mut backward[..]) {
                (*ahead, *behind) = (*ahead + reflection * *behind, *behind + reflection * *ahead);
            }
            let previous = filter;
            (1..=stage).for_each(|lag| filter[lag] += reflection * previous[stage - lag]);
        }
        backward.copy_within(..cells.len() - order, order);
        filter
    }

    /// Moves each missing sample in turn to where the sum of the squared errors is least.
    fn sweep(&mut self, cells: &mut [f32], filter: &[f64]) {
        let (order, count) = (filter.len() - 1, cells.len());
        for index in (0..count).filter(|&index| self.is_missing[index]) {
            let touched = index.max(order)..count.min(index + order + 1);
            let weights = |t: usize| (filter[t - index], filter[order - (t - index)]);
            let (mut slope, mut curvature) = (0.0, 0.0);
            for t in touched.clone() {
                let (ahead, behind) = weights(t);
                slope += ahead * self.forward[t] + behind * self.backward[t];
                curvature += ahead * ahead + behind * behind;
            }
            let change = -slope / curvature;
            for t in touched {
                let (ahead, behind) = weights(t);
                self.forward[t] += ahead * change;
                self.backward[t] += behind * change;
            }
            cells[index] = (cells[index] + change as f32).clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE);
        }
    }
}
