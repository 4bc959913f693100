//! Each instruction set's dot product of bytes, which come four to a word.

use std::mem::transmute_copy;

use fearless_simd::{Level, prelude::*};

use super::Cpu;

/// Whether [`add_dot`] exists for vectors of this many floats.
pub(super) const fn is_compiled(lanes: usize) -> bool {
    cfg!(target_arch = "aarch64") || (cfg!(target_arch = "x86_64") && lanes >= 8)
}

/// Whether this CPU can run [`add_dot`].
pub(super) fn is_supported(cpu: Cpu) -> bool {
    #[cfg(target_arch = "aarch64")]
    if !std::arch::is_aarch64_feature_detected!("dotprod") {
        return false;
    }
    is_compiled(cpu.lanes)
}

/// The byte that stands for zero, and how far from it values may be.
pub(super) const fn byte_range(lanes: usize) -> (i32, f32) {
    match lanes {
        // NEON's inputs are signed, and those of x86 are not.
        4 => (0, 127.0),
        // AVX2 adds products in 16 bits, which leaves room for only 7 bits of input.
        8 => (64, 63.0),
        _ => (128, 127.0),
    }
}

/// The words that [`add_dot`] takes at a time. Taking two saves AVX2 a quarter of its multiplications.
pub(super) const fn words_at_once(lanes: usize) -> usize {
    if lanes == 8 { 2 } else { 1 }
}

/// What each column of `weights` must be multiplied by, before it is rounded again, for no sum to overflow.
///
/// AVX2 adds the products of half of each of two words in 16 bits. Only four large weights of one sign can fill those.
pub(super) fn weight_factors(lanes: usize, weights: &[i8], columns: usize) -> Vec<f32> {
    const MOST: i16 = i16::MAX / 127;
    let mut largest = vec![0; columns];
    for rows in weights.chunks(8 * columns).filter(|_| words_at_once(lanes) == 2) {
        for half in [[0, 1, 4, 5], [2, 3, 6, 7]] {
            let mut totals = vec![[0_i16; 2]; columns];
            for row in half.into_iter().filter_map(|row| rows.chunks(columns).nth(row)) {
                for ([above, below], weight) in totals.iter_mut().zip(row.iter().copied().map(i16::from)) {
                    (*above, *below) = (*above + weight.max(0), *below - weight.min(0));
                }
            }
            largest
                .iter_mut()
                .zip(totals)
                .for_each(|(largest, [above, below])| *largest = above.max(below).max(*largest));
        }
    }
    // Rounding four weights can add 2.
    largest.into_iter().map(|total| if total > MOST { f32::from(MOST - 2) / f32::from(total) } else { 1.0 }).collect()
}

/// Adds to each 32-bit sum the products of the bytes in its first [`words_at_once`] of `inputs` and of `weights`.
///
/// # Safety
/// [`is_supported`] must hold.
#[inline(always)]
pub(super) unsafe fn add_dot<S: Simd>(simd: S, sums: S::f32s, inputs: [S::f32s; 2], weights: [S::f32s; 2]) -> S::f32s {
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::*;

    match (simd.level(), [sums, inputs[0], weights[0], inputs[1], weights[1]]) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the level proves VNNI, and at this level the vectors are 512 bits.
        (Level::Avx512(_), operands) => unsafe {
            let [sums, inputs, weights] = transmute_copy(&operands);
            transmute_copy(&_mm512_dpbusd_epi32(sums, inputs, weights))
        },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the level proves AVX2, and at this level the vectors are 256 bits.
        (Level::Avx2(_), operands) => unsafe {
            let [sums, inputs, weights, more_inputs, more_weights] = transmute_copy(&operands);
            let halves = _mm256_add_epi16(
                _mm256_maddubs_epi16(inputs, weights),
                _mm256_maddubs_epi16(more_inputs, more_weights),
            );
            transmute_copy(&_mm256_add_epi32(sums, _mm256_madd_epi16(halves, _mm256_set1_epi16(1))))
        },
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the caller promises the instruction, which has no stable intrinsic. The vectors are 128 bits.
        (Level::Neon(_), operands) => unsafe {
            let [mut sums, inputs, weights]: [std::arch::aarch64::float32x4_t; 3] = transmute_copy(&operands);
            std::arch::asm!(
                ".arch_extension dotprod",
                "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
                inout(vreg) sums,
                in(vreg) inputs,
                in(vreg) weights,
                options(pure, nomem, nostack, preserves_flags),
            );
            transmute_copy(&sums)
        },
        _ => unreachable!("this instruction set runs quantised weights as floats"),
    }
}
