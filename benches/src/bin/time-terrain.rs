//! Times the terrain classifier for `peers/terrain.py`.
//!
//! `time-terrain fit|load|stream LOG LABELS`, or `time-terrain scale FRAMES`.

use std::error::Error;

use underfoot::logs::{read, read_labels};
use underfoot::terrain::{Drive, IMU_CHANNELS, Label, Labels, Series, TerrainModel, TerrainParams};
use underfoot_benches::time;

const FRAMES_A_LOG: usize = 5000;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let params = TerrainParams::default();
    if arguments[0] == "scale" {
        return scale(arguments[1].parse()?);
    }
    let drives = [read(&arguments[1])?.drive];
    let labels = read_labels(&arguments[2], &drives)?;
    match arguments[0].as_str() {
        "fit" => drop(time(|| params.fit(&drives, &labels))?),
        "load" => {
            let bytes = params.fit(&drives, &labels)?.model.to_bytes()?;
            time(|| TerrainModel::from_bytes(&bytes))?;
        }
        _ => {
            let fresh = params.fit(&drives, &labels)?.model.stream()?;
            let frames = time(|| {
                let mut stream = fresh.clone();
                drives[0].imu().samples().filter(|(at, row)| matches!(stream.push(*at, row), Ok(Some(_)))).count()
            });
            println!("frames {frames}");
        }
    }
    Ok(())
}

/// Trains on simulated logs of noise whose strength and colour change every 50 s, with one label a log.
fn scale(frames: usize) -> Result<(), Box<dyn Error>> {
    let mut rng = fastrand::Rng::with_seed(0);
    let (mut drives, mut labels) = (Vec::new(), Vec::new());
    for log in 0..frames / FRAMES_A_LOG {
        let (mut values, mut state) = (Vec::with_capacity(FRAMES_A_LOG * 50 * 6), [0.0f32; 6]);
        for stretch in 0..FRAMES_A_LOG / 100 {
            let class = if stretch == 0 { log % 5 } else { rng.usize(..5) } as f32;
            for _ in 0..5000 {
                state = state.map(|last| 0.15 * class * last + (2.0 + 0.3 * class) * (rng.f32() - 0.5));
                values.extend(state);
            }
        }
        drives.push(Drive::new(log.to_string(), Series::even(IMU_CHANNELS, values, 100.0)?));
        labels.push(Label::interval(10.0..15.0, (log % 5).to_string()).on_drive(log));
    }
    let labels = Labels::new(labels, &drives)?;
    time(|| TerrainParams::default().fit(&drives, &labels))?;
    let bytes = drives.iter().map(|drive| size_of_val(drive.imu().times()) + size_of_val(drive.imu().values()));
    println!("sample_megabytes {}", bytes.sum::<usize>() / 1_000_000);
    Ok(())
}
