//! From values to pixels, with round ticks.

/// Values beyond this are not drawn, so that no difference of two overflows.
const LARGEST: f64 = 1e100;

pub(super) fn is_drawable(value: f64) -> bool {
    value.abs() <= LARGEST
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    pixels: [f64; 2],
}

impl Axis {
    /// An axis over the drawable `values`, which is never of no length.
    pub(super) fn over(values: impl IntoIterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let drawable = values.into_iter().filter(|&value| is_drawable(value));
        let ends = drawable.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let size = low.abs().max(high.abs());
        let margin = if high - low > (1e-9 * size).max(LARGEST.recip()) { 0.0 } else { (0.1 * size).max(0.5) };
        Self { low: low - margin, high: high + margin, pixels }
    }

    /// The same axis, grown to start and end on a tick.
    pub(super) fn rounded(self, ticks: usize) -> Self {
        let step = self.step(ticks);
        Self { low: (self.low / step + 1e-9).floor() * step, high: (self.high / step - 1e-9).ceil() * step, ..self }
    }

    pub(super) fn pixel(&self, value: f64) -> f64 {
        let share = ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        self.pixels[0] + share * (self.pixels[1] - self.pixels[0])
    }

    /// The pixels and texts of at most about `count` round values.
    pub(super) fn ticks(&self, count: usize) -> Vec<(f64, String)> {
        let step = self.step(count);
        let decimals = (-step.log10()).ceil().max(0.0) as usize;
        let tick = |multiple: i64| {
            let value = multiple as f64 * step;
            let text = match multiple {
                0 => "0".to_owned(),
                _ if decimals <= 4 && value.abs() < 1e6 => format!("{value:.decimals$}"),
                _ => format!("{value:.1e}"),
            };
            (self.pixel(value), text)
        };
        ((self.low / step - 1e-9).ceil() as i64..=(self.high / step + 1e-9).floor() as i64).map(tick).collect()
    }

    /// One, two or five times a power of ten.
    fn step(&self, count: usize) -> f64 {
        let least = (self.high - self.low) / count as f64;
        let power = 10_f64.powf(least.log10().floor());
        power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least * (1.0 - 1e-9)).unwrap_or(10.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        let texts = |values: &[f64]| {
            let ticks = Axis::over(values.iter().copied(), [0.0, 1.0]).rounded(5).ticks(5);
            ticks.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(texts(&[0.03, 0.97, f64::NAN]), "0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(texts(&[62.0, 99.5]), "60 70 80 90 100");
        assert_eq!(texts(&[-1e-7, 1e-7]), "-1.0e-7 -5.0e-8 0 5.0e-8 1.0e-7");
    }
}
