//! Plots every optimizer's descent of Beale's function, whose minimum is 0 at (3, 0.5).
//!
//! `cargo run --release --example optimizers [FILE.svg]`

use std::error::Error;

use underfoot::optim::{Algorithm, OptimizerParams};
use underfoot::report::{LinePlot, Svg};

const START: [f64; 2] = [1.0, 1.4];
const STEPS: u32 = 600;

/// The value and the gradient.
fn beale([x, y]: [f64; 2]) -> (f64, [f64; 2]) {
    let (mut value, mut gradient) = (0.0, [0.0; 2]);
    for (power, constant) in [(1, 1.5), (2, 2.25), (3, 2.625)] {
        let residual = constant - x + x * y.powi(power);
        value += residual * residual;
        gradient[0] += 2.0 * residual * (y.powi(power) - 1.0);
        gradient[1] += 2.0 * residual * x * f64::from(power) * y.powi(power - 1);
    }
    (value, gradient)
}

/// The rules scale their steps differently, so no one rate is fair to all.
fn rate(algorithm: Algorithm) -> f64 {
    match algorithm {
        Algorithm::Sgd(_) => 0.003,
        Algorithm::RmsProp(_) => 0.01,
        Algorithm::Adagrad(_) => 0.5,
        Algorithm::AdaDelta(_) => 1.0,
        _ => 0.05,
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args().nth(1).unwrap_or("optimizers.svg".into());
    let mut paths = LinePlot::new("Paths towards (3, 0.5)", "x", "y");
    let mut values = LinePlot::new("Beale's function", "step", "log10 of the value");
    println!("optimizer   rate  value after {STEPS} steps");
    for algorithm in Algorithm::all() {
        let mut optimizer = OptimizerParams::new(algorithm).rate(rate(algorithm)).build(2)?;
        let (mut point, mut path) = (START, vec![START]);
        for _ in 0..STEPS {
            let (_, gradient) = beale(point);
            optimizer.step(&mut point, &gradient)?;
            path.push(point);
        }
        println!("{algorithm:10} {:5}  {:.1e}", rate(algorithm), beale(point).0);
        let name = format!("{algorithm} at {}", rate(algorithm));
        paths = paths.line(&name, path.iter().map(|&[x, y]| (x, y)));
        values = values.line(name, (0..=STEPS).map(f64::from).zip(path.iter().map(|&point| beale(point).0.log10())));
    }
    std::fs::write(&file, Svg::grid(&[paths.svg(), values.svg()], 2).as_str())?;
    println!("Wrote {file}");
    Ok(())
}
