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
        dispatch!(Level::new(), simd => self.run_with(simd, &descent));
    }

    #[inline(always)]
    fn run_with<S: Simd, const N: usize>(self, _: S, descent: &impl Fn(T, &mut [T; N]) -> T) {
        let Adjustment { gradient_scale, gradient_limit, l2, retained } = self.adjustment;
        let (parameters, len) = (self.parameters, self.gradient.len());
        let (parameters, mut rest) = (&mut parameters[..len], self.moments);
        let moments: [&mut [T]; N] = std::array::from_fn(|_| rest.split_off_mut(..len).unwrap_or_default());
        assert!(rest.is_empty() && moments.iter().all(|m| m.len() == len), "a rule must use the moments it declares");
        for i in 0..len {
            let clipped = num_traits::clamp(self.gradient[i] * gradient_scale, -gradient_limit, gradient_limit);
            let mut own = [T::zero(); N];
            for k in 0..N {
                own[k] = moments[k][i];
            }
            parameters[i] = retained * parameters[i] - descent(clipped + l2 * parameters[i], &mut own);
            for k in 0..N {
                moments[k][i] = own[k];
            }
        }
    }
}

/// The sum of squares, which is not finite if any value or square is not.
pub(crate) fn sum_of_squares<T: Real>(values: &[T]) -> f64 {
    // Short spans keep the rounding of an `f32` sum small.
    values.chunks(1 << 16).map(|span| dispatch!(Level::new(), simd => sum_span(simd, span))).sum()
}

#[inline(always)]
fn sum_span<S: Simd, T: Real>(_: S, values: &[T]) -> f64 {
    const LANES: usize = 32;
    let (rows, rest) = values.as_chunks::<LANES>();
    let mut sums = [T::zero(); LANES];
    for row in rows {
        for lane in 0..LANES {
            sums[lane] = sums[lane] + row[lane] * row[lane];
        }
    }
    sums.into_iter().chain(rest.iter().map(|&x| x * x)).map(T::into).sum()
}
