use fearless_simd::SimdFloatElement;

/// `f32` or `f64`. `f32` is twice as fast, in half the memory.
pub trait Real: SimdFloatElement + Into<f64> + Send + Sync + 'static {
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// The gap between 1 and the next number.
    const EPSILON: f64;
    /// The largest coordinate allowed, so that squared distances cannot overflow.
    const LIMIT: f64;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;

    /// The same value as an `f64`.
    #[inline(always)]
    fn as_f64(self) -> f64 {
        self.into()
    }
}

impl Real for f32 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const INFINITY: Self = f32::INFINITY;
    const EPSILON: f64 = f32::EPSILON as f64;
    const LIMIT: f64 = 1e15;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const INFINITY: Self = f64::INFINITY;
    const EPSILON: f64 = f64::EPSILON;
    const LIMIT: f64 = 1e100;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}
