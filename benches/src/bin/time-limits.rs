//! The product's side of `peers/limits.py`: `time-limits arithmetic | memory | update | product`.

use std::hint::black_box;

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;
use underfoot::dense::kernel::load;
use underfoot::dense::{Projection, Table};
use underfoot::graph::Points;
use underfoot_benches::time;

/// Independent sums: enough to hide the latency of a multiply-add, and few enough for 16 registers.
const CHAINS: usize = 12;
const ROUNDS: usize = 5_000_000;

/// Runs multiply-adds that never leave the registers, and counts the operations.
#[inline(always)]
fn arithmetic<S: Simd>(simd: S) -> usize {
    let half = S::f32s::splat(simd, black_box(0.5));
    let mut sums = black_box([half; CHAINS]);
    for _ in 0..ROUNDS {
        for sum in &mut sums {
            *sum = sum.mul_add(half, half);
        }
    }
    black_box(&sums.map(|sum| sum.reduce_sum()));
    2 * S::f32s::LEN * CHAINS * ROUNDS
}

/// Reads four stretches side by side, which keeps more requests in flight than one does.
#[inline(always)]
fn read<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let (mut sum, quarter) = (S::f32s::splat(simd, 0.0), values.len() / 4);
    for at in (0..quarter - S::f32s::LEN).step_by(S::f32s::LEN) {
        let part = |part: usize| load(simd, &values[part * quarter + at..]);
        sum += (part(0) + part(1)) + (part(2) + part(3));
    }
    sum.reduce_sum()
}

fn main() {
    let threads = rayon::current_num_threads();
    let amount = match std::env::args().nth(1).as_deref() {
        Some("arithmetic") => {
            time(|| rayon::broadcast(|_| dispatch!(Level::new(), simd => arithmetic(simd)))[0]) * threads
        }
        Some("memory") => {
            let values = vec![1.0; 1 << 26];
            let parts = || values.par_chunks(values.len() / threads);
            time(|| parts().map(|part| dispatch!(Level::new(), simd => read(simd, part))).sum::<f32>());
            size_of_val(&values[..])
        }
        Some("update") => {
            let (mut values, gradient) = (vec![1.0_f32; 1_000_000], vec![0.5_f32; 1_000_000]);
            time(|| {
                dispatch!(Level::new(), simd => {
                    black_box(read(simd, &gradient));
                    black_box(&mut values).iter_mut().zip(&gradient).for_each(|(value, step)| *value -= step);
                });
            });
            4 * size_of_val(&values[..])
        }
        Some("product") => {
            let (rows, side) = (4608, 256);
            let values = vec![1.0_f32; rows * side];
            let points = Points::new(&values, side).expect("whole rows");
            let square =
                Table::new(values[..side * side].to_vec(), side).and_then(Projection::try_from).expect("it is square");
            time(|| square.apply(points)).expect("the widths agree");
            2 * rows * side * side
        }
        _ => panic!("give arithmetic, memory, update or product"),
    };
    println!("amount {amount}");
}
