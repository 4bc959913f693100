//! Values that are no readings: absent halves, a second stream, copies, and samples that are dead or garbled.

use underfoot_dense::vector::quantile;

use super::gravity::Gravity;
use super::vector::{Vector, distance, dot, is_reading, mean, norm, plus, vectors};
use crate::error::Problem;
use crate::limits::HEAD;
use crate::note::Note;
use crate::recording::{ACCEL, GYRO, Track};

/// One sample that leaps this far from its neighbours, in m/s² or rad/s, may be garbled.
const LEAPS: [f32; 2] = [80.0, 8.0];
/// No IMU measures this much: 400 g, and 5,700 deg/s.
const RANGES: [f32; 2] = [4000.0, 100.0];
/// How many samples show what is usual just before one.
const NEIGHBOURS: usize = 16;

fn columns(track: &Track, channels: &[&str]) -> Vec<usize> {
    channels.iter().filter_map(|channel| track.column(channel)).collect()
}

/// Where many rows hold angular rates and only zeros or blanks for the accelerations, each sensor has its own rows.
/// Then the gyroscope is taken out of the track.
pub(super) fn separate_halves(track: &mut Track) -> Option<Track> {
    let is_blank = |vector: Vector| vector.iter().all(|value| value.is_nan() || *value == 0.0);
    let blanks = |channels| vectors(track, channels, 0..usize::MAX).map(is_blank);
    let halves = || blanks(ACCEL).zip(blanks(GYRO));
    let start: Vec<(bool, bool)> = halves().take(HEAD).collect();
    let handovers = start.windows(2).filter(|pair| !pair[0].0 && pair[1] == (true, false)).count();
    if handovers < 3 || 50 * handovers < start.len() {
        return None;
    }
    let half = |channels, holds: fn((bool, bool)) -> bool| {
        let rows: Vec<usize> = halves().enumerate().filter(|(_, blanks)| holds(*blanks)).map(|(row, _)| row).collect();
        Track { rate_hz: None, ..track.pick(&rows).select(&columns(track, channels)) }
    };
    let gyro;
    (*track, gyro) = (half(ACCEL, |(no_accel, _)| !no_accel), half(GYRO, |(no_accel, no_gyro)| no_accel || !no_gyro));
    Some(gyro)
}

/// Refuses accelerations that are not one working sensor's.
pub(super) fn check_stream(track: &Track, accel: &[Vector]) -> Result<(), Problem> {
    if accel.is_empty() {
        return Err(Problem::NoReadings);
    }
    let pairs = vectors(track, ACCEL, 0..HEAD).zip(vectors(track, GYRO, 0..HEAD));
    if alternates(accel) {
        Err(Problem::TwoStreams("the accelerations alternate between two levels"))
    } else if comes_in_unlike_pairs(track) {
        Err(Problem::TwoStreams("each stamp has two samples, which differ steadily"))
    } else if pairs.filter(|(accel, _)| is_reading(accel)).take(50).filter(|(accel, rate)| accel == rate).count() == 50
    {
        Err(Problem::TwoStreams("the angular rates have the same values as the accelerations"))
    } else {
        Ok(())
    }
}

/// Whether the samples keep switching between two tight clusters that lie far apart, one of which is gravity.
fn alternates(samples: &[Vector]) -> bool {
    let samples = &samples[..samples.len().min(HEAD / 5)];
    let mut steps: Vec<(f64, &[Vector])> = samples.windows(2).map(|pair| (distance(pair[0], pair[1]), pair)).collect();
    if steps.len() < 20 {
        return false;
    }
    let place = steps.len() * 19 / 20;
    let (step, seeds) = *steps.select_nth_unstable_by(place, |a, b| a.0.total_cmp(&b.0)).1;
    if step < 0.5 * norm(seeds[0]).max(norm(seeds[1])) {
        return false;
    }
    let side = |sample: &Vector| distance(*sample, seeds[0]) < distance(*sample, seeds[1]);
    let clusters: (Vec<Vector>, Vec<Vector>) = samples.iter().partition(|sample| side(sample));
    let clusters = [clusters.0, clusters.1];
    let apart = distance(mean(&clusters[0]), mean(&clusters[1]));
    let is_tight = |cluster: &Vec<Vector>| {
        let centre = mean(cluster);
        let radii = cluster.iter().map(|sample| distance(*sample, centre));
        quantile(radii, 0.5).is_some_and(|radius| 4.0 * radius < apart)
    };
    let switches = samples.windows(2).filter(|pair| side(&pair[0]) != side(&pair[1])).count();
    // Strong vibration near half the rate switches too, but about gravity itself.
    10 * switches > samples.len()
        && !Gravity::of(samples).is_centred()
        && clusters.iter().all(is_tight)
        && clusters.iter().any(|cluster| Gravity::of(cluster).unit().is_some())
}

/// Whether the samples share their stamps in twos, and the first of each differs from the second by more than chance.
fn comes_in_unlike_pairs(track: &Track) -> bool {
    let rows = track.times.len().min(HEAD / 5);
    let seconds: Vec<usize> = (1..rows).filter(|&row| track.times[row] == track.times[row - 1]).collect();
    if seconds.len() < 20 || !(9 * rows..=10 * rows).contains(&(20 * seconds.len())) {
        return false;
    }
    let samples: Vec<Vector> = vectors(track, ACCEL, 0..rows).collect();
    let differences = |back: usize| seconds[1..].iter().map(move |&row| (row - back, row - back - 1));
    let [within, between] =
        [0, 1].map(|back| Vec::from_iter(differences(back).map(|(a, b)| plus(samples[a], -1.0, samples[b]))));
    // A slope shows between the pairs as well, where an offset changes its sign.
    let (offset, back) = (mean(&within), mean(&between));
    let scatter = within.iter().map(|difference| distance(*difference, offset)).sum::<f64>() / within.len() as f64;
    dot(offset, back) < 0.0 && norm(offset).min(norm(back)) > 4.0 * scatter / (within.len() as f64).sqrt()
}

/// The first channel that holds one value from start to end.
pub(super) fn dead_channel(track: &Track) -> Option<Note> {
    let is_dead = |column: &usize| track.rows().all(|row| row[*column] == track.values[*column]);
    let dead = (0..track.sources.len()).filter(|_| track.times.len() >= HEAD / 10).find(is_dead)?;
    Some(Note::DeadChannel(track.sources[dead].channel.clone()))
}

/// Whether three or more channels hold the same values from start to end.
pub(super) fn is_frozen(track: &Track) -> bool {
    let mut readings = vectors(track, ACCEL, 0..usize::MAX).filter(is_reading);
    let first = readings.next();
    track.sources.len() >= 3 && track.times.len() >= HEAD / 10 && readings.all(|other| Some(other) == first)
}

/// A logger that asks faster than its sensor measures writes each sample several times. This keeps the first of each.
pub(super) fn drop_copies(track: &mut Track) -> Option<Note> {
    let is_new = |pair: &(usize, (&[f32], &[f32]))| pair.1.0 != pair.1.1;
    let fresh = || track.rows().zip(track.rows().skip(1)).enumerate().filter(is_new).map(|(row, _)| row + 1);
    let is_rare = |count: usize| 20 * count < 11 * track.times.len().min(HEAD);
    let start: Vec<usize> = fresh().take_while(|row| *row < HEAD).collect();
    if track.sources.len() < 3 || start.len() < 20 || !is_rare(start.len()) {
        return None;
    }
    // A coarse sensor at rest repeats itself too, but for runs of any length.
    let copies = (start[start.len() - 1] - start[0]) as f64 / (start.len() - 1) as f64;
    if copies < 1.8 || start.windows(2).any(|pair| (pair[1] - pair[0]) as f64 > copies.ceil() + 1.0) {
        return None;
    }
    let spaced: Vec<f64> = start.iter().step_by(8).map(|&row| track.times[row]).collect();
    let rate_hz = Some(8.0 * underfoot_vibration::estimate_rate(&spaced).ok()?);
    *track = Track { rate_hz, ..track.pick(&Vec::from_iter([0].into_iter().chain(fresh()))) };
    Some(Note::Copies(copies))
}

/// A sensor that repeats one sample more often than this may be frozen.
pub(super) fn most_repeats(rate_hz: f64) -> usize {
    (0.5 * rate_hz).max(20.0) as usize
}

/// Empties the samples that cannot be real, which the classifier then treats as lost. The track is in SI units.
pub(super) fn blank_unreal(track: &mut Track, rate_hz: f64, gravity_included: bool, notes: &mut Vec<Note>) {
    let width = track.sources.len();
    let sensors: Vec<usize> =
        track.sources.iter().map(|source| usize::from(GYRO.contains(&&*source.channel))).collect();
    let (axes, longest_run) = (columns(track, ACCEL).len(), most_repeats(rate_hz));
    let (mut found, mut hung_s) = ([("garbled", Vec::new()), ("all-zero", Vec::new())], None);
    let (mut run, mut last_repeat, mut was_lively) = (0, 0, false);
    let row = |index: usize| &track.values[index * width..][..width];
    // Most stretches hold nothing to look into, which a vectorised pass shows.
    const STRETCH: usize = 64;
    let leaps: Vec<f32> = sensors.iter().map(|&sensor| LEAPS[sensor]).cycle().take(STRETCH * width).collect();
    for (stretch, values) in track.values.chunks(STRETCH * width).enumerate() {
        let start = stretch * STRETCH;
        let is_large = values.iter().zip(&leaps).fold(false, |any, (value, leap)| any | (value.abs() > *leap));
        for (index, now) in (start..).zip(values.chunks_exact(width)) {
            let repeats = index > 0 && now[0] == track.values[(index - 1) * width] && now == row(index - 1);
            // A coarse sensor at rest settles on its values, where one that hangs stops at once.
            if repeats && run == 0 {
                was_lively = width >= 3 && index - last_repeat > NEIGHBOURS;
            }
            (run, last_repeat) = if repeats { (run + 1, index) } else { (0, last_repeat) };
            if is_large && (0..width).any(|column| is_garbled(track, index, column, sensors[column], &found[0].1)) {
                found[0].1.push(index);
            } else if now[0] == 0.0 && gravity_included && axes == 3 && now[..axes] == [0.0; 3] {
                found[1].1.push(index);
            } else if run > longest_run && was_lively {
                hung_s = hung_s.or(Some(track.times[index - run]));
            }
        }
    }
    // These stay, since the classifier answers them with `unknown`, as it must on the robot.
    notes.extend(hung_s.map(Note::Hung));
    for (kind, rows) in found {
        rows.iter().for_each(|&row| track.values[row * width..][..width].fill(f32::NAN));
        notes.extend(rows.first().map(|&row| Note::UnrealSamples {
            kind,
            samples: rows.len(),
            first_s: track.times[row],
        }));
    }
}

/// Whether a value is beyond any sensor's range, or leaps far from calm neighbours. A real blow rings on.
fn is_garbled(track: &Track, row: usize, column: usize, sensor: usize, garbled: &[usize]) -> bool {
    let value = |row: usize| track.values[row * track.sources.len() + column];
    let size = value(row).abs();
    if size > RANGES[sensor] || size <= LEAPS[sensor] {
        return size > RANGES[sensor];
    } else if garbled.last().is_some_and(|&last| last + 1 == row && value(last) == value(row)) {
        return true;
    }
    let around = row.saturating_sub(NEIGHBOURS)..track.times.len().min((row + 4).max(NEIGHBOURS));
    let calm = || around.clone().map(value).filter(|other| other.abs() <= LEAPS[sensor]);
    let (low, high) = (calm().fold(f32::INFINITY, f32::min), calm().fold(f32::NEG_INFINITY, f32::max));
    let leap = (value(row) - high).max(low - value(row));
    2 * calm().count() > around.len() && leap > 0.8 * LEAPS[sensor] && leap > 5.0 * (high - low)
}
