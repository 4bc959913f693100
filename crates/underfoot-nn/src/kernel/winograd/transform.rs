//! The one-dimensional transforms of Winograd's F(m, r), for `N = m + r - 1` points (Lavin and Gray, 2016).
//!
//! The points are 0, then pairs `p, -p`, then infinity. `N = 1` is the identity, for an axis on which the kernel has
//! one tap.

use fearless_simd::prelude::*;

const PAIRS: [f32; 3] = [1.0, 2.0, 0.5];

/// Row `i` has the coefficients, lowest first, of the product of `y - p^2` over the `pairs` except pair `i`. The last
/// row leaves none out.
const fn polynomials(pairs: usize) -> [[f32; 4]; 4] {
    let mut table = [[1.0, 0.0, 0.0, 0.0]; 4];
    let mut index = 0;
    while index < 4 * pairs {
        let (row, pair) = (index / pairs, index % pairs);
        if row != pair {
            let ([a, b, c, d], root) = (table[row], PAIRS[pair] * PAIRS[pair]);
            table[row] = [-root * a, a - root * b, b - root * c, c - root * d];
        }
        index += 1;
    }
    table
}

/// The sum of `coefficients[k] * data[first + 2 k]` up to `degree`, whose coefficient is 1.
#[inline(always)]
fn alternate_sum<S: Simd>(data: &[S::f32s], first: usize, coefficients: [f32; 4], degree: usize) -> S::f32s {
    let mut sum = data[first + 2 * degree];
    for power in 0..degree {
        sum = data[first + 2 * power].mul_add(coefficients[power], sum);
    }
    sum
}

#[inline(always)]
pub(super) fn input<S: Simd, const N: usize>(data: [S::f32s; N]) -> [S::f32s; N] {
    let mut points = data;
    if N > 1 {
        let (pairs, table) = const { ((N - 1) / 2, polynomials((N - 1) / 2)) };
        points[0] = alternate_sum::<S>(&data, 0, table[3], pairs);
        points[N - 1] = alternate_sum::<S>(&data, 1, table[3], pairs);
        for pair in 0..pairs {
            let odd = alternate_sum::<S>(&data, 1, table[pair], pairs - 1);
            let even = alternate_sum::<S>(&data, 2, table[pair], pairs - 1);
            points[2 * pair + 1] = odd.mul_add(PAIRS[pair], even);
            points[2 * pair + 2] = odd.mul_add(-PAIRS[pair], even);
        }
    }
    points
}

#[inline(always)]
pub(super) fn output<S: Simd, const N: usize, const M: usize>(points: [S::f32s; N]) -> [S::f32s; M] {
    let mut outputs = [points[0]; M];
    if N > 1 {
        for pair in 0..(N - 1) / 2 {
            let (plus, minus) = (points[2 * pair + 1], points[2 * pair + 2]);
            let (terms, mut power) = ([plus + minus, plus - minus], 1.0);
            for (index, output) in outputs.iter_mut().enumerate() {
                let term = terms[index % 2];
                *output = if pair == 0 && index > 0 { term } else { term.mul_add(power, *output) };
                power *= PAIRS[pair];
            }
        }
        outputs[M - 1] += points[N - 1];
    }
    outputs
}

/// What `tap` of a kernel of `taps` contributes to `point` of `points`.
pub(super) fn weight(points: usize, point: usize, taps: usize, tap: usize) -> f64 {
    if point == points - 1 {
        return f64::from(tap == taps - 1);
    }
    let value = |point: usize| match point {
        0 => 0.0,
        _ => f64::from(PAIRS[(point - 1) / 2]) * if point % 2 == 1 { 1.0 } else { -1.0 },
    };
    let others = (0..points - 1).filter(|&other| other != point);
    value(point).powi(tap as i32) / others.map(|other| value(point) - value(other)).product::<f64>()
}
