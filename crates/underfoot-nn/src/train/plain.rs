//! The backward pass of the layers that have no parameters, one image at a time.

use fastrand::Rng;

use crate::Layer;
use crate::kernel::plain::Plain;
use crate::kernel::pool::average_factor;
use crate::kernel::{Cpu, Shape, pixels};

/// One image's values at a layer.
pub(super) struct Image<'a> {
    /// The first input.
    pub input: &'a [f32],
    pub output: &'a [f32],
    /// The gradient of the output.
    pub upstream: &'a [f32],
}

/// Zeroes values at random and scales the rest. The same seed on the gradient is the backward pass.
pub(super) fn drop_out(rate: f32, seed: u64, shape: Shape, map: &mut [f32]) {
    let mut rng = Rng::with_seed(seed);
    // Padding draws no number, so the pattern does not depend on the CPU's vector width.
    for value in map.chunks_exact_mut(shape.pitch).flat_map(|pixel| &mut pixel[..shape.channels]) {
        *value = if rng.f32() < rate { 0.0 } else { *value / (1.0 - rate) };
    }
}

/// Writes the gradient of the layer's input at `position`.
pub(super) fn input_gradient(cpu: Cpu, plain: &Plain, position: usize, image: &Image<'_>, gradient: &mut [f32]) {
    let (shape, &Image { input, output, upstream }) = (plain.inputs[position], image);
    let share = 1.0 / shape.size.pixels() as f32;
    if let Some([low, high]) = plain.layer.clamp() {
        return pixels::combine(
            cpu,
            input,
            upstream,
            gradient,
            move |x, up| if (low < x) & (x < high) { up } else { 0.0 },
        );
    }
    match plain.layer {
        Layer::Add { scale } if position == 0 => pixels::map(cpu, upstream, gradient, move |up| scale * up),
        Layer::Add { .. } | Layer::Dropout { .. } => gradient.copy_from_slice(upstream),
        Layer::Concat => {
            let first: usize = plain.inputs[..position].iter().map(|earlier| earlier.channels).sum();
            pixels::copy_channels(&upstream[first..], plain.output.pitch, gradient, shape.pitch, shape.channels);
            pixels::clear_padding(shape, gradient);
        }
        Layer::GlobalAveragePool => {
            gradient
                .chunks_exact_mut(shape.pitch)
                .for_each(|pixel| pixels::map(cpu, upstream, pixel, move |up| share * up));
        }
        Layer::MeanAndDeviation => {
            for (gradient, input) in gradient.chunks_exact_mut(shape.pitch).zip(input.chunks_exact(shape.pitch)) {
                gradient.fill(0.0);
                for channel in 0..shape.channels {
                    let deviation = output[shape.channels + channel];
                    let score = if deviation > 0.0 { (input[channel] - output[channel]) / deviation } else { 0.0 };
                    gradient[channel] = share * (upstream[channel] + score * upstream[shape.channels + channel]);
                }
            }
        }
        _ => pool_gradient(cpu, plain, image, gradient),
    }
}

fn pool_gradient(cpu: Cpu, plain: &Plain, image: &Image<'_>, gradient: &mut [f32]) {
    let (shape, window) = (plain.inputs[0], plain.layer.window().expect("the other layers are pools"));
    gradient.fill(0.0);
    let mut unclaimed = vec![0.0; shape.pitch];
    let outputs = image.upstream.chunks_exact(shape.pitch).zip(image.output.chunks_exact(shape.pitch));
    for (pixel, (upstream, pooled)) in outputs.enumerate() {
        let rows = window.covered(0, pixel / plain.output.size.width, shape.size.height);
        let columns = window.covered(1, pixel % plain.output.size.width, shape.size.width);
        let count = rows.len() * columns.len();
        unclaimed.copy_from_slice(upstream);
        for covered in rows.flat_map(|y| columns.clone().map(move |x| shape.pixel(y, x))) {
            let (gradient, input) = (&mut gradient[covered.clone()], &image.input[covered]);
            if let Layer::AveragePool { count_padding, .. } = plain.layer {
                let factor = average_factor(window, count_padding, count);
                pixels::update(cpu, upstream, gradient, move |sum, up| sum + factor * up);
            } else {
                // Of equal maxima the first takes the gradient, as in PyTorch.
                for (((gradient, unclaimed), input), most) in
                    gradient.iter_mut().zip(&mut unclaimed).zip(input).zip(pooled)
                {
                    let claimed = if input == most { *unclaimed } else { 0.0 };
                    *gradient += claimed;
                    *unclaimed -= claimed;
                }
            }
        }
    }
}
