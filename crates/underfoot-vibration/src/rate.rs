use crate::Error;

/// How many steps a median is taken over.
const MEDIAN_SAMPLE: usize = 4096;
/// A step of more periods than this is a gap or a jump of the clock.
const JUMP_PERIODS: f64 = 12.0;
/// So is a step of more seconds than this, unless the stamps come in bursts that far apart.
const JUMP_SECONDS: f64 = 0.11;

/// The sample rate in Hz that time stamps in seconds show.
///
/// Jitter, bursts, dropped samples, gaps, NaN, clock resets and repeated, backward or wild stamps do not bias it.
/// A rate within 0.05% of a whole number is given as that number.
///
/// ```
/// let mut stamps: Vec<f64> = (0..1000).filter(|i| i % 10 != 3).map(|i| f64::from(i) / 200.0).collect();
/// stamps[500] = 1e9;
/// assert_eq!(underfoot_vibration::estimate_rate(&stamps), Ok(200.0));
/// ```
pub fn estimate_rate(stamps: &[f64]) -> Result<f64, Error> {
    let no_rate = Error::NoRate { stamps: stamps.len() };
    let usual_step = median_step(stamps, 1).ok_or(no_rate.clone())?;
    // A step over many samples sees through bursts, in which stamps are bunched or equal.
    let rough_period = median_step(stamps, (stamps.len() / 16).clamp(1, 256)).unwrap_or(usual_step);
    let jump = (JUMP_PERIODS * rough_period).max(JUMP_SECONDS);

    let per_step = usual_step.recip();
    let (mut seconds, mut steps, mut periods, mut doubtful) = (0.0, 0_i64, 0_i64, 0_i64);
    for step in stamps.windows(2).map(|pair| pair[1] - pair[0]).filter(|step| step.abs() <= jump) {
        let exact = step * per_step;
        let whole = (exact + 0.5_f64.copysign(exact)) as i32;
        seconds += step;
        steps += 1;
        periods += i64::from(whole);
        doubtful += i64::from((exact - f64::from(whole)).abs() > 0.4);
    }
    // Where steps are clearly whole periods, a long one is dropped samples. Elsewhere it is only a late stamp.
    let steps_are_whole = 100 * doubtful <= steps && 3 * periods > 2 * steps && 2 * periods < 3 * steps;
    let count = if steps_are_whole { periods } else { steps };
    let rate = if seconds > 0.0 { count as f64 / seconds } else { rough_period.recip() };
    match rate.round() {
        whole if (rate / whole - 1.0).abs() < 5e-4 => Ok(whole),
        _ if rate.is_finite() => Ok(rate),
        _ => Err(no_rate),
    }
}

/// The median of the forward steps between stamps `span` apart, per sample.
fn median_step(stamps: &[f64], span: usize) -> Option<f64> {
    let forward = || stamps.iter().zip(stamps.iter().skip(span)).map(|(a, b)| b - a).filter(|step| step.is_normal());
    let stride = (stamps.len() / MEDIAN_SAMPLE) | 1;
    let mut steps: Vec<f64> = forward().filter(|&step| step > 0.0).step_by(stride).collect();
    let middle = steps.len().checked_sub(1)? / 2;
    Some(*steps.select_nth_unstable_by(middle, f64::total_cmp).1 / span as f64)
}
