//! Times `underfoot-vibration` for `peers/vibration.py`: `time-vibration paper|six SAMPLES OUT INPUT_HZ`.

use underfoot::vibration::{Batch, ConditionerParams, Error, Extractor, Framing};
use underfoot_benches::vibration::{paper_features, six_channel_features};
use underfoot_benches::{read_f32, time};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [work, samples, out, rate] = &arguments[..] else { return Err("expected WORK SAMPLES OUT INPUT_HZ".into()) };
    let (samples, rate) = (read_f32(samples), rate.parse::<f64>()?);
    let framing = Framing::new(100.0, 100, 50)?;
    let rows = if work == "paper" {
        time(|| Extractor::new(&paper_features(), framing)?.extract_all(&[&samples]))?
    } else {
        let stamps: Vec<f64> = (0..samples.len() / 6).map(|sample| sample as f64 / rate).collect();
        time(|| -> Result<_, Error> {
            let mut batch = Batch::new(&Extractor::new(&six_channel_features(), framing)?);
            let mut conditioner = ConditionerParams::new(framing, 6).input_rate(rate).build()?;
            conditioner.push_all(&stamps, &samples, &[], |frame| batch.push(frame))?;
            batch.finish()
        })?
    };
    Ok(std::fs::write(out, Vec::from_iter(rows.iter().flat_map(|value| value.to_le_bytes())))?)
}
