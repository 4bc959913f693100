//! The two passes of a step: checking the gradient, and the fused update.

use fearless_simd::{Level, Simd, dispatch};
use num_traits::Float;

/// `f32` or `f64`.
pub trait Real: Float + Into<f64> + Send + Sync + 'static {
    /// The nearest value of this type.
    fn nearest(value: f64) -> Self;
}

impl Real for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

/// Clipping and weight decay for one step, as constants that leave a value alone when they are off.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Adjustment<T> {
    pub(crate) gradient_scale: T,
    pub(crate) gradient_limit: T,
    pub(crate) l2: T,
    pub(crate) retained: T,
}

/// One pending step, which a [`Rule`](crate::Rule) completes with [`run`](Self::run).
#[derive(Debug)]
pub struct Update<'a, T> {
    /// The number of this step, from 1.
    pub step: u64,
    /// The learning rate, after the schedule.
    pub rate: f64,
    pub(crate) adjustment: Adjustment<T>,
    pub(crate) parameters: &'a mut [T],
    pub(crate) gradient: &'a [T],
    pub(crate) moments: &'a mut [T],
}

impl<T: Real> Update<'_, T> {
    /// Subtracts `descent(gradient, moments)` from each parameter. The moments start at zero.
    ///
    /// # Panics
    /// If `N` is not the rule's own [`moments`](crate::Rule::moments).
    pub fn run<const N: usize>(self, descent: impl Fn(T, &mut [T; N]) -> T) {
        assert_eq!(self.moments.len(), N * self.parameters.len(), "a rule must use the moments that it declares");
        dispatch!(Level::new(), simd => self.run_blocks(simd, &descent));
    }

    /// Moments are stored block by block, so that a rule with two of them still reads only one more stream.
    #[inline(always)]
    fn run_blocks<S: Simd, const N: usize>(self, _: S, descent: &impl Fn(T, &mut [T; N]) -> T) {
        let (parameters, last_parameters) = self.parameters.as_chunks_mut::<BLOCK>();
        let (gradient, last_gradient) = self.gradient.as_chunks::<BLOCK>();
        let (moments, last_moments) = self.moments.split_at_mut(parameters.len() * BLOCK * N);
        for (block, (parameters, gradient)) in parameters.iter_mut().zip(gradient).enumerate() {
            let moments = &mut moments[block * BLOCK * N..][..BLOCK * N];
            update_block(parameters, gradient, moments, self.adjustment, descent);
        }
        update_block(last_parameters, last_gradient, last_moments, self.adjustment, descent);
    }
}

/// Parameters whose moments are stored together. Saved states depend on it.
const BLOCK: usize = 64;

#[inline(always)]
fn update_block<T: Real, const N: usize>(
    parameters: &mut [T],
    gradient: &[T],
    moments: &mut [T],
    Adjustment { gradient_scale, gradient_limit, l2, retained }: Adjustment<T>,
    descent: &impl Fn(T, &mut [T; N]) -> T,
) {
    let len = parameters.len();
    for i in 0..len {
        let clipped = num_traits::clamp(gradient[i] * gradient_scale, -gradient_limit, gradient_limit);
        let mut own = [T::zero(); N];
        for k in 0..N {
            own[k] = moments[k * len + i];
        }
        parameters[i] = retained * parameters[i] - descent(clipped + l2 * parameters[i], &mut own);
        for k in 0..N {
            moments[k * len + i] = own[k];
        }
    }
}

/// The sum of squares, which is not finite if any value or square is not.
pub(crate) fn sum_of_squares<T: Real>(values: &[T]) -> f64 {
    dispatch!(Level::new(), simd => sum_of_squares_with(simd, values))
}

#[inline(always)]
fn sum_of_squares_with<S: Simd, T: Real>(_: S, values: &[T]) -> f64 {
    // Several streams keep more cache misses in flight than one. Spans go from last to first, so that the start of a
    // long gradient is still cached when the update reads it.
    const STREAMS: usize = 8;
    const LANES: usize = 16;
    const ROWS: usize = 1024;
    let (spans, rest) = values.as_chunks::<{ STREAMS * ROWS * LANES }>();
    let (rows, last) = rest.as_chunks::<LANES>();
    let mut total: f64 = last.iter().map(|&x| (x * x).into()).sum();
    let mut sums = [T::zero(); LANES];
    rows.iter().for_each(|row| add_squares(&mut sums, row));
    total += sums.into_iter().map(T::into).sum::<f64>();
    for span in spans.iter().rev() {
        let rows = span.as_chunks::<LANES>().0;
        let mut sums = [[T::zero(); LANES]; STREAMS];
        for row in 0..ROWS {
            for (stream, sums) in sums.iter_mut().enumerate() {
                add_squares(sums, &rows[stream * ROWS + row]);
            }
        }
        total += sums.into_iter().flatten().map(T::into).sum::<f64>();
    }
    total
}

#[inline(always)]
fn add_squares<T: Real, const LANES: usize>(sums: &mut [T; LANES], row: &[T; LANES]) {
    for lane in 0..LANES {
        sums[lane] = sums[lane] + row[lane] * row[lane];
    }
}
