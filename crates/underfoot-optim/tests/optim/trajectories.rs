use std::collections::HashMap;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use underfoot_optim::*;

const START: [f64; 3] = [-1.2, 1.0, 0.4];
const RATE: f64 = 1e-3;

fn rosenbrock_gradient(x: [f64; 3]) -> [f64; 3] {
    let mut gradient = [0.0; 3];
    for i in 0..2 {
        let bend = x[i + 1] - x[i] * x[i];
        gradient[i] += -40.0 * x[i] * bend - 2.0 * (1.0 - x[i]);
        gradient[i + 1] += 20.0 * bend;
    }
    gradient
}

fn trajectory(params: OptimizerParams) -> Vec<[f64; 3]> {
    let (mut optimizer, mut x) = (params.build(3).unwrap(), START);
    let step = |_| {
        let gradient = rosenbrock_gradient(x);
        optimizer.step(&mut x, &gradient).unwrap();
        x
    };
    (0..100).map(step).collect()
}

fn named(name: &str) -> OptimizerParams {
    OptimizerParams::new(name.parse().unwrap()).rate(RATE)
}

#[test]
fn a_hundred_steps_match_pytorch_and_optax() {
    let peers: HashMap<String, Vec<[f64; 3]>> =
        serde_json::from_str(include_str!("../fixtures/trajectories.json")).unwrap();
    assert_eq!(peers.len(), 13);
    for (name, expected) in peers {
        let params = match name.as_str() {
            "adam, l2, clipped value" => named("adam").weight_decay(WeightDecay::L2(0.1)).clip(Clip::Value(5.0)),
            "adamw, cosine" => named("adamw").schedule(Schedule::Cosine { steps: 100, last: 0.1 }),
            "sgd, step" => named("sgd").schedule(Schedule::Step { every: 30, factor: 0.5 }),
            "sgd, linear, clipped norm" => {
                named("sgd").schedule(Schedule::Linear { steps: 60, last: 0.2 }).clip(Clip::Norm(20.0))
            }
            plain => named(plain),
        };
        for (ours, theirs) in trajectory(params).iter().skip(9).step_by(10).zip(expected) {
            assert!(approx::abs_diff_eq!(ours[..], theirs[..], epsilon = 1e-10), "{name}: {ours:?}, not {theirs:?}");
        }
    }
}

#[test]
fn nadam_follows_its_equation() {
    let (mut x, mut m, mut v) = (START, [0.0; 3], [0.0; 3]);
    for (t, ours) in (1..).zip(trajectory(named("nadam"))) {
        let (first, second) = (1.0 - 0.9_f64.powi(t), 1.0 - 0.999_f64.powi(t));
        for (i, g) in rosenbrock_gradient(x).into_iter().enumerate() {
            m[i] = 0.9 * m[i] + 0.1 * g;
            v[i] = 0.999 * v[i] + 0.001 * g * g;
            x[i] -= RATE / ((v[i] / second).sqrt() + 1e-8) * (0.9 * m[i] / first + 0.1 * g / first);
        }
        assert_abs_diff_eq!(ours[..], x[..], epsilon = 1e-10);
    }
}

fn first_step(rule: impl Rule, gradient: f64) -> f64 {
    let mut x = [0.0];
    OptimizerParams::new(rule).build(1).unwrap().step(&mut x, &[gradient]).unwrap();
    -x[0]
}

#[test]
fn rmsprop_has_epsilon_inside_the_root() {
    assert_relative_eq!(first_step(RmsProp::default(), 1e-4), 3.146584e-4, max_relative = 1e-6);
}

#[test]
fn adam_adds_epsilon_after_the_bias_correction() {
    assert_relative_eq!(first_step(Adam { epsilon: 1e-7, ..Adam::default() }, 1e-6), 9.090909e-4, max_relative = 1e-6);
}

#[test]
fn nadam_has_no_momentum_warm_up() {
    let mut optimizer = OptimizerParams::new(Nadam::default()).rate(0.1).build(1).unwrap();
    let mut x = [1.0];
    let gradient = x;
    optimizer.step(&mut x, &gradient).unwrap();
    // 1 - 0.1 (0.9 + 0.1 / 0.1). PyTorch gives 0.894355, Keras 0.893721 and optax 0.852632.
    assert_abs_diff_eq!(x[0], 0.81, epsilon = 1e-8);
}

#[test]
fn adadelta_has_a_default_rate_of_one() {
    assert_relative_eq!(first_step(AdaDelta::default(), 1.0), 4.472091e-3, max_relative = 1e-6);
}

#[test]
fn the_schedule_starts_after_the_warm_up() {
    let params = named("sgd").rate(1.0).warm_up(2).schedule(Schedule::Linear { steps: 2, last: 0.0 });
    assert_eq!([0, 1, 2, 3, 4, 9].map(|done| params.rate_after(done)), [0.5, 1.0, 1.0, 0.5, 0.0, 0.0]);
}
