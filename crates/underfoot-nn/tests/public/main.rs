//! The crate as its users see it.

mod allocation;
mod networks;
mod pytorch;
mod training;

/// Values from -1 to 1 that depend only on the name and their position, as in `fixtures/make.py`.
fn noise(name: &str, len: usize) -> Vec<f32> {
    let (low, high) =
        name.bytes().fold((1, 0), |(low, high), byte| (low + u32::from(byte), (high + low + u32::from(byte)) % 65521));
    let start = (high << 16 | low).wrapping_mul(2_654_435_761);
    let mix = |x: u32| (x ^ (x >> 16)).wrapping_mul(0x45D_9F3B);
    (0..len as u32).map(|index| (mix(mix(start.wrapping_add(index))) >> 8) as f32 / (1 << 23) as f32 - 1.0).collect()
}

#[track_caller]
fn assert_within(tolerance: f32, actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "value {index} is {actual}, and not {expected}");
    }
}

fn run(network: &underfoot_nn::Network, side: usize, input: &[f32]) -> Vec<f32> {
    let plan = underfoot_nn::Plan::new(network, underfoot_nn::Size::square(side)).unwrap();
    plan.run(input, &mut plan.scratch()).unwrap().to_vec()
}
