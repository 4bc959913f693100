//! `time-optim NAME LENGTH`: one step of an optimizer in f32, for `peers/optim.py`.

use std::error::Error;

use underfoot::optim::{Algorithm, OptimizerParams};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, length] = &arguments[..] else { return Err("usage: time-optim NAME LENGTH".into()) };
    let (mut rng, length) = (fastrand::Rng::with_seed(0), length.parse()?);
    let [mut parameters, gradient] = [(); 2].map(|()| (0..length).map(|_| rng.f32() - 0.5).collect::<Vec<_>>());
    let mut optimizer = OptimizerParams::new(name.parse::<Algorithm>()?).build(length)?;
    Ok(underfoot_benches::time(|| optimizer.step(&mut parameters, &gradient))?)
}
