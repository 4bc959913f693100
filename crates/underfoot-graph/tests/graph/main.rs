//! The graph crate against brute force and closed forms.

mod laplacians;
mod search;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn uniform(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| rng.f64()).collect()
}
