//! Decoding an ordinary camera's JPEG at a quarter or an eighth of its size.
//!
//! A reduced pixel is the mean of a box of pixels, which is linear in the block's coefficients. So each coefficient adds
//! its share to the few reduced pixels as it is read, and no block is ever stored or transformed.

mod entropy;
mod header;

use std::array;
use std::f32::consts::{FRAC_1_SQRT_2, PI};

use entropy::Bits;
use header::{Component, Header};

/// The side of the most reduced pixels that one unit of coding gives.
const TILE: usize = 4;

/// Fills `pixels` with RGB, `side` pixels across for each block of 8. `side` is 1 or 2, and `size` the reduced size.
///
/// It gives `None` for anything but a whole, sound, baseline file in YCbCr, which leaves those to the full decoder.
pub(super) fn decode_reduced(bytes: &[u8], side: usize, size: [usize; 2], pixels: &mut [[u8; 3]]) -> Option<()> {
    let Header { size: full, components, restart_interval, scan } = Header::read(bytes)?;
    let [across, down] = components[0].blocks;
    let unit = [across * side, down * side];
    if full.map(|full| (full * side).div_ceil(8)) != size {
        return None;
    }
    let [luma, blue, red] = components;
    let mut luma = Channel::<2, 4>::new(luma, [side; 2]);
    let mut colours = [blue, red].map(|component| Channel::<TILE, { TILE * TILE }>::new(component, unit));
    let (mut bits, mut lumas, units_across) = (Bits::new(scan), [0.0; TILE * TILE], size[0].div_ceil(unit[0]));
    for index in 0..units_across * size[1].div_ceil(unit[1]) {
        if index > 0 && index.is_multiple_of(restart_interval) {
            bits.restart()?;
            (luma.mean, colours[0].mean, colours[1].mean) = (0, 0, 0);
        }
        for row in 0..down {
            for column in 0..across {
                // With one pixel a block, the next blocks overwrite the other three.
                let (block, at) = (luma.block(&mut bits)?, side * (row * TILE + column));
                lumas[at..][..2].copy_from_slice(&block[..2]);
                lumas[at + TILE..][..2].copy_from_slice(&block[2..]);
            }
        }
        let tile = to_rgb(&lumas, &colours[0].block(&mut bits)?, &colours[1].block(&mut bits)?);
        if bits.is_overrun() {
            return None;
        }
        let [left, top] = [index % units_across * unit[0], index / units_across * unit[1]];
        for (row, tile) in (top..size[1].min(top + unit[1])).zip(tile.chunks_exact(TILE)) {
            let line = &mut pixels[row * size[0]..][left..size[0]];
            line.iter_mut().zip(&tile[..unit[0]]).for_each(|(pixel, value)| *pixel = *value);
        }
    }
    Some(())
}

/// One component, whose blocks each give up to `LEN` pixels in rows of `WIDTH`.
struct Channel<const WIDTH: usize, const LEN: usize> {
    component: Component,
    /// What one step of each coefficient adds to the pixels, in the order of the file.
    shares: [[f32; LEN]; 64],
    /// The last block's first coefficient, from which the next one's is coded as a difference.
    mean: i32,
}

impl<const WIDTH: usize, const LEN: usize> Channel<WIDTH, LEN> {
    fn new(component: Component, [across, down]: [usize; 2]) -> Self {
        let [across, down] = [across, down].map(box_means::<WIDTH>);
        let mut zigzag: [_; 64] = array::from_fn(|at| [at % 8, at / 8]);
        zigzag.sort_by_key(|&[u, v]| (u + v, if (u + v) % 2 == 0 { u } else { v }));
        let shares = array::from_fn(|at| {
            let ([u, v], step) = (zigzag[at], f32::from(component.steps[at]));
            array::from_fn(|pixel| step * across[u][pixel % WIDTH] * down[v][pixel / WIDTH])
        });
        Self { component, shares, mean: 0 }
    }

    /// The next block's pixels, about zero.
    #[inline(always)]
    fn block(&mut self, bits: &mut Bits<'_>) -> Option<[f32; LEN]> {
        let [first, others] = &self.component.codes;
        self.mean = self.mean.wrapping_add(bits.coefficient(first)?.value.into());
        let (mut pixels, mut at) = (self.shares[0].map(|share| share * self.mean as f32), 1);
        while at < 64 {
            let next = bits.coefficient(others)?;
            at += usize::from(next.zeros);
            let shares = &self.shares[at % 64];
            pixels = array::from_fn(|pixel| pixels[pixel] + f32::from(next.value) * shares[pixel]);
            at += 1;
        }
        Some(pixels)
    }
}

/// For each frequency, the mean of its cosine over each of `boxes` equal parts of a block.
fn box_means<const WIDTH: usize>(boxes: usize) -> [[f32; WIDTH]; 8] {
    let len = 8 / boxes;
    array::from_fn(|frequency| {
        let scale = if frequency == 0 { FRAC_1_SQRT_2 } else { 1.0 } / (2 * len) as f32;
        let cosine = |x: usize| (((2 * x + 1) * frequency) as f32 * PI / 16.0).cos();
        array::from_fn(|part| scale * (part * len..(part + 1) * len).map(cosine).sum::<f32>())
    })
}

/// JFIF's conversion, from levels that are rounded to bytes first, as in any other decoder.
fn to_rgb<const LEN: usize>(luma: &[f32; LEN], blue: &[f32; LEN], red: &[f32; LEN]) -> [[u8; 3]; LEN] {
    // Adding this leaves a small float, rounded, in the lowest bits. Unlike a cast, that vectorises.
    const ROUNDING: f32 = 1.5 * (1 << 23) as f32;
    let level = |value: f32| (value + 1e-3).clamp(-128.0, 127.0) + ROUNDING - ROUNDING;
    let words: [u32; LEN] = array::from_fn(|at| {
        let (y, u, v) = (level(luma[at]) + 128.0, level(blue[at]), level(red[at]));
        let byte = |value: f32| (value.clamp(0.0, 255.0) + ROUNDING).to_bits() & 0xff;
        byte(y + 1.402 * v) | byte(y - 0.344_136 * u - 0.714_136 * v) << 8 | byte(y + 1.772 * u) << 16
    });
    words.map(|word| array::from_fn(|colour| word.to_le_bytes()[colour]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Noisy waves of 61 by 43 pixels, as Pillow writes them. The first has codes of its own.
    const FILES: [&[u8]; 3] = [
        include_bytes!("../../tests/fixtures/420.jpg"),
        include_bytes!("../../tests/fixtures/422-restarts.jpg"),
        include_bytes!("../../tests/fixtures/444.jpg"),
    ];

    fn reduced(bytes: &[u8], side: usize) -> Option<Vec<[u8; 3]>> {
        let size = [61, 43].map(|full: usize| (full * side).div_ceil(8));
        let mut pixels = vec![[0; 3]; size[0] * size[1]];
        decode_reduced(bytes, side, size, &mut pixels).map(|()| pixels)
    }

    #[test]
    fn a_pixel_is_the_mean_of_a_box_of_the_whole_photo() {
        for (file, side) in FILES.into_iter().flat_map(|file| [(file, 1), (file, 2)]) {
            let (whole, len) = (image::load_from_memory(file).unwrap().into_rgb8(), 8 / side);
            for (pixel, at) in reduced(file, side as usize).unwrap().into_iter().zip(0..) {
                let [left, top] = [at % 61_u32.div_ceil(len), at / 61_u32.div_ceil(len)].map(|place| place * len);
                if left + len > 61 || top + len > 43 {
                    continue;
                }
                let inside = (0..len * len).map(|at| whole[(left + at % len, top + at / len)]);
                let mean =
                    |colour| inside.clone().map(|pixel| f32::from(pixel[colour])).sum::<f32>() / (len * len) as f32;
                let (found, means) = (pixel.map(f32::from), [0, 1, 2].map(mean));
                let luma = |[red, green, blue]: [f32; 3]| 0.299 * red + 0.587 * green + 0.114 * blue;
                approx::assert_abs_diff_eq!(luma(found), luma(means), epsilon = 1.5);
                // The full decoder blurs colours that are stored at half the size.
                approx::assert_abs_diff_eq!(found[..], means[..], epsilon = if file == FILES[2] { 2.5 } else { 9.0 });
            }
        }
    }

    #[test]
    fn a_file_that_is_cut_anywhere_in_its_data_is_left_to_the_full_decoder() {
        for file in FILES {
            assert!((0..file.len() - 2).all(|len| reduced(&file[..len], 2).is_none()));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_altered_file_never_panics(file in 0..3_usize, place in 0.0..1.0_f64, byte: u8, side in 1..=2_usize) {
            let mut bytes = FILES[file].to_vec();
            // Squaring favours the header.
            bytes[(place * place * FILES[file].len() as f64) as usize] = byte;
            reduced(&bytes, side);
        }
    }
}
