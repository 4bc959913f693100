//! The unit of the angular rates: the one in which they explain how gravity turns in the accelerometer.

use std::ops::Range;

use underfoot_dense::vector::quantile;

use super::faults::most_repeats;
use super::vector::{Vector, cross, distance, dot, is_code, is_reading, mean, norm, plus, scaled, soundness, vectors};
use crate::error::Problem;
use crate::limits::HEAD;
use crate::note::Note;
use crate::recording::{ACCEL, GYRO, Track};
use crate::units::GyroUnit;

/// The fastest that a ground robot turns about the vertical, in rad/s. A leg swings faster.
const FASTEST_TURN: f64 = 8.0;
/// The fastest that it keeps turning for most of a stretch.
const FASTEST_SPIN: f64 = 3.0;
/// A little past the range of a MEMS gyroscope, 2000 deg/s, in rad/s.
const GYRO_RANGE: f64 = 40.0;
/// The largest bias of a cheap gyroscope, 20 deg/s, in rad/s.
const LARGEST_BIAS: f64 = 0.35;
/// Gravity is the mean acceleration of a window this long, about a stride, and is turned in steps this long.
const WINDOW_S: f64 = 0.6;
const STEP_S: f64 = 0.03;

/// What the IMU's other channels say of the rates.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub(super) rate_hz: f64,
    pub(super) vertical: usize,
    pub(super) gravity_included: bool,
}

/// How far, in radians, gravity lies from where the rates would have turned it from the window before.
#[derive(Debug, Clone, Copy, Default)]
struct Misfit {
    if_still: f64,
    as_radians: f64,
    as_degrees: f64,
}

/// What one stretch of a log shows. Rates are in the log's own unit.
#[derive(Debug)]
struct Evidence {
    /// The median size of the rates, and the size that one in fifty exceeds.
    usual: f64,
    reach: f64,
    /// What one rate in fifty exceeds about the vertical.
    yaw: f64,
    /// All zero without gravity or without six channels.
    misfit: Misfit,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Verdict {
    Shown(GyroUnit),
    /// Nothing speaks against the stated unit, or else rad/s.
    Open,
    Both,
    Neither,
}

impl Evidence {
    fn of(track: &Track, rows: Range<usize>, context: Context) -> Self {
        let samples = vectors(track, ACCEL, rows.clone()).zip(vectors(track, GYRO, rows));
        let samples =
            samples.filter(|(accel, rate)| is_reading(accel) && !dot(*rate, *rate).is_nan() && !is_code(rate));
        let samples: Vec<_> = samples.take(HEAD).collect();
        // A frozen sensor holds a rate while gravity stays put, which would speak for the smaller unit.
        let working = samples.chunk_by(|a, b| a == b).filter(|same| same.len() <= most_repeats(context.rate_hz));
        let mut samples: Vec<_> = working.flatten().copied().collect();
        // Every fourth sample shows well enough what is usual.
        let some = || samples.iter().step_by((samples.len() / 250).max(1));
        let is_sound = [soundness(&mut some().map(|both| both.0), 5), soundness(&mut some().map(|both| both.1), 100)];
        let (sizes, yaws): (Vec<f64>, Vec<f64>) = some()
            .filter(|(_, rate)| is_sound[1](rate))
            .map(|(_, rate)| (norm(*rate), rate[context.vertical].abs()))
            .unzip();
        samples.retain(|(accel, rate)| is_sound[0](accel) && is_sound[1](rate));

        let [usual, reach] = [0.5, 0.98].map(|share| quantile(sizes.iter().copied(), share).unwrap_or(0.0));
        let is_whole = context.gravity_included && ACCEL.iter().chain(GYRO).all(|name| track.column(name).is_some());
        let misfit =
            if is_whole && samples.len() >= 40 { Misfit::of(&samples, context.rate_hz) } else { Misfit::default() };
        Self { usual, reach, yaw: quantile(yaws, 0.98).unwrap_or(0.0), misfit }
    }

    /// On real wheeled and walking logs, the wrong unit's misfit is 3 to 50 times the right one's when degrees are
    /// read as radians, and the right one's is at most 1.3 times that of no turning. A mirrored axis at most doubles it.
    fn verdict(&self, stated: Option<GyroUnit>) -> Verdict {
        let Misfit { if_still, as_radians, as_degrees } = self.misfit;
        let refutes = |wrong: f64, right: f64| match stated {
            Some(_) => wrong > 0.05 && wrong > 4.0 * right,
            None => wrong > 0.02 && wrong > 2.5 * right || wrong > 0.008 && wrong > 8.0 * right,
        };
        let is_in_range = |unit: GyroUnit| self.reach * unit.0 <= GYRO_RANGE;
        if let Some(unit) = stated.filter(|unit| *unit != GyroUnit::SI) {
            return match unit {
                _ if !is_in_range(unit) => Verdict::Neither,
                GyroUnit::DEGREES if refutes(as_degrees, as_radians) => Verdict::Shown(GyroUnit::SI),
                _ => Verdict::Open,
            };
        }
        // Degrees that small would leave the sensor all but still, which it is not.
        let is_swinging = as_degrees > 0.15 && as_radians < 1.5 * as_degrees;
        if !is_in_range(GyroUnit::SI) || refutes(as_radians, as_degrees) {
            let fits = is_in_range(GyroUnit::DEGREES) && !(as_degrees > 0.05 && as_degrees > 4.0 * if_still);
            if fits { Verdict::Shown(GyroUnit::DEGREES) } else { Verdict::Neither }
        } else if is_swinging || as_degrees > 0.01 && as_degrees > 1.2 * as_radians {
            Verdict::Shown(GyroUnit::SI)
        } else if self.usual > FASTEST_TURN || stated.is_none() && self.yaw > FASTEST_TURN {
            Verdict::Shown(GyroUnit::DEGREES)
        } else if stated.is_none()
            && (self.reach > FASTEST_TURN || self.usual > FASTEST_SPIN || as_radians > (2.0 * as_degrees).max(0.02))
        {
            Verdict::Both
        } else {
            Verdict::Open
        }
    }
}

impl Misfit {
    fn of(samples: &[(Vector, Vector)], rate_hz: f64) -> Self {
        let step = ((STEP_S * rate_hz).round() as usize).clamp(1, samples.len() / 40);
        let step_s = step as f64 / rate_hz;
        let sum = |(a, b): (Vector, Vector), (accel, rate): &(Vector, Vector)| {
            (plus(a, 1.0, *accel), plus(b, 1.0 / step as f64, *rate))
        };
        let (accel, rates): (Vec<_>, Vec<_>) =
            samples.chunks_exact(step).map(|some| some.iter().fold(Default::default(), sum)).unzip();
        let window = ((WINDOW_S / step_s).round() as usize).clamp(1, accel.len() / 8);
        let misfit = |unit: f64, bias: Vector| {
            let (mut before, mut now, mut total) = ([0.0; 3], [0.0; 3], 0.0);
            for (count, (accel, rates)) in accel.chunks_exact(window).zip(rates.chunks_exact(window)).enumerate() {
                for (accel, rate) in accel.iter().zip(rates) {
                    let half_turn = scaled(plus(*rate, -1.0, bias), -0.5 * unit * step_s);
                    // The step's accelerations are from its middle, so half of them are turned with it.
                    (before, now) =
                        (turned(before, half_turn), plus(turned(plus(now, 0.5, *accel), half_turn), 0.5, *accel));
                }
                now = scaled(now, 1.0 / norm(now).max(f64::MIN_POSITIVE));
                total += if count > 0 { distance(before, now) } else { 0.0 };
                (before, now) = (now, [0.0; 3]);
            }
            total / (accel.len() / window - 1) as f64
        };
        // The mean rate may be a real turn, or as much of a bias as a gyroscope can have.
        let offset = mean(&rates);
        let best = |GyroUnit(unit)| {
            let bias = scaled(offset, (LARGEST_BIAS / (norm(offset) * unit)).min(1.0));
            let unbiased = misfit(unit, bias);
            if norm(offset) * unit < 0.002 { unbiased } else { unbiased.min(misfit(unit, [0.0; 3])) }
        };
        Self { if_still: misfit(0.0, [0.0; 3]), as_radians: best(GyroUnit::SI), as_degrees: best(GyroUnit::DEGREES) }
    }
}

/// Cayley's rotation, by about twice the angle of `half_turn`.
fn turned(vector: Vector, half_turn: Vector) -> Vector {
    let inner = plus(vector, 1.0, cross(half_turn, vector));
    plus(vector, 2.0 / (1.0 + dot(half_turn, half_turn)), cross(half_turn, inner))
}

/// The rows after the first stretch in which the sensor turns most.
fn busiest(track: &Track) -> Option<Range<usize>> {
    let turning = |start: usize| {
        let glimpses = (start..start + HEAD).step_by(HEAD / 12).flat_map(|row| vectors(track, GYRO, row..row + 1));
        quantile(glimpses.filter(is_reading).map(norm), 0.75).unwrap_or(0.0)
    };
    let last = track.times.len().checked_sub(HEAD).filter(|last| *last > 0)?;
    let starts = (HEAD..last).step_by(HEAD.max(last / 200)).chain([last]);
    starts.map(|start| (turning(start), start)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, start)| start..start + HEAD)
}

/// The unit of the rates, unless two readings remain, or none.
pub(super) fn settle_unit(
    track: &Track,
    stated: Option<GyroUnit>,
    context: Context,
    notes: &mut Vec<Note>,
) -> Result<GyroUnit, Problem> {
    let unclear = |evidence: &Evidence, reason| Err(Problem::UnclearGyroUnit { reach: evidence.reach, reason });
    let (both, neither) = ("both rad/s and deg/s fit them", "neither rad/s nor deg/s fits them");
    let (start, usual) = (Evidence::of(track, 0..usize::MAX, context), stated.unwrap_or(GyroUnit::SI));
    let (unit, is_shown) = match start.verdict(stated) {
        Verdict::Shown(unit) => (unit, true),
        Verdict::Open => (usual, false),
        Verdict::Both => return unclear(&start, both),
        Verdict::Neither => return unclear(&start, neither),
    };
    // The rest of the log cannot change the unit, as earlier rows would then depend on later ones. It can refute it.
    if let Some(later) = busiest(track).map(|rows| Evidence::of(track, rows, context)) {
        let is_refuted = |other: GyroUnit| other != unit && (!is_shown || later.reach * unit.0 > GYRO_RANGE);
        match later.verdict(stated) {
            Verdict::Neither => return unclear(&later, neither),
            Verdict::Shown(other) if is_refuted(other) => {
                return unclear(
                    &later,
                    if other == GyroUnit::SI {
                        "only the later ones fit rad/s"
                    } else {
                        "only the later ones fit deg/s"
                    },
                );
            }
            Verdict::Both if !is_shown && later.reach > FASTEST_TURN => return unclear(&later, both),
            _ => {}
        }
    }
    if unit != usual {
        notes.push(Note::UnitCorrected {
            quantity: "angular rates",
            stated: usual.to_string(),
            used: unit.to_string(),
        });
    }
    Ok(unit)
}
