//! The classifier in a robot's sensor loop: one call for each IMU sample, and an answer twice a second.
//!
//! The robot is simulated. It drives, parks, loses its IMU for a while, and meets ground that it was never trained on.
//!
//! ```text
//! cargo run --release --example sensor_loop
//! ```

use underfoot::Prediction;
use underfoot::terrain::{TerrainModel, TerrainParams};
use underfoot_examples::terrain::{Ground, RATE_HZ, Result, Robot, simulated_course};

fn main() -> Result<()> {
    // A real robot has `TerrainModel::load("robot.model")`, or `include_bytes!` here.
    let model = TerrainModel::from_bytes(&train_at_the_desk()?)?;
    let mut stream = model.stream()?;

    println!("A simulated robot. A line is printed when its decision changes.");
    let mut last_decision = None;
    for (stamp, sample) in imu() {
        let Some(update) = stream.push(stamp, &sample)? else { continue };
        let (speed_limit, reason, ground) = match update.prediction {
            Prediction::Ok(ground) if ground.confidence < 0.7 => (0.5, "in doubt, perhaps", ground),
            Prediction::Ok(ground) if ground.label == "sand" => (0.5, "on", ground),
            Prediction::Ok(ground) => (1.5, "on", ground),
            Prediction::Stationary(ground) => (0.5, "parked, last on", ground),
            Prediction::Unknown(ground) => (0.2, "on unknown ground, nearest to", ground),
        };
        if last_decision.replace((reason, ground.class)) != Some((reason, ground.class)) {
            println!(
                "{:8.1} s  limit {speed_limit} m/s: {reason} {} ({:.2})",
                update.end, ground.label, ground.confidence
            );
        }
    }
    let repairs = stream.repairs();
    println!("{} samples, with {} missing cells and {} gap.", repairs.samples, repairs.missing_cells, repairs.gaps);
    Ok(())
}

/// The bytes of a model, trained on an earlier drive with ten labelled seconds of each ground.
fn train_at_the_desk() -> Result<Vec<u8>> {
    let (course, params) = (simulated_course(0)?, TerrainParams::default());
    let labels = params.sample_labels(&course.drives, &course.truth, 10)?;
    Ok(params.fit(&course.drives, &labels)?.model.to_bytes()?)
}

/// Stands in for the IMU's driver: Unix stamps with jitter, and now and then a NaN.
fn imu() -> impl Iterator<Item = (f64, [f32; 6])> {
    let [asphalt, _, _, gravel, sand] = Ground::KNOWN;
    // Seconds, ground, speed, and whether the IMU is heard.
    let script = [
        (20, asphalt, 1.0, true),
        (20, gravel, 1.0, true),
        (10, gravel, 0.0, true),
        (10, gravel, 1.0, true),
        (3, sand, 1.0, false),
        (20, sand, 1.0, true),
        (15, Ground::RUBBLE, 1.0, true),
    ];
    let ticks = script.into_iter().flat_map(|(seconds, ground, speed, is_heard)| {
        (0..seconds * RATE_HZ as u32).map(move |tick| (tick == 0, ground, speed, is_heard))
    });
    let (mut robot, mut rng) = (Robot::new(1), fastrand::Rng::with_seed(2));
    ticks.enumerate().filter_map(move |(tick, (is_first, ground, speed, is_heard))| {
        let seconds = tick as f64 / RATE_HZ;
        if is_first {
            let silence = if is_heard { "" } else { ", and the IMU is silent" };
            println!("{seconds:.1} s  truth: {} at {speed} m/s{silence}", ground.name);
        }
        let sample = robot.sample(ground, speed).map(|value| if rng.u32(..2000) == 0 { f32::NAN } else { value });
        is_heard.then(|| (1.8e9 + seconds + 0.004 * rng.f64(), sample))
    })
}
