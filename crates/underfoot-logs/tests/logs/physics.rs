//! Units that only physics shows, and values that are no readings. All drives here are simulated.

use underfoot_logs::{GyroUnit, Log, Note, Problem, ReadOptions, Setting, Summary};

use crate::{assert_is_the_drive, join, read, read_with, refusal, sample, table};

const DEGREES: f64 = 180.0 / std::f64::consts::PI;

fn csv(rows: usize, row: impl Fn(usize) -> [f64; 6]) -> String {
    (0..rows)
        .fold("time,ax,ay,az,gx,gy,gz\n".into(), |text, i| text + &format!("{},{}\n", i * 10, join(&row(i), 1.0, ",")))
}

fn scaled(row: [f64; 6], accel: f64, gyro: f64) -> [f64; 6] {
    std::array::from_fn(|channel| row[channel] * if channel < 3 { accel } else { gyro })
}

/// A sensor that rocks about its y axis by `swing` radians, `hz` times a second.
fn rocking(i: usize, swing: f64, hz: f64) -> [f64; 6] {
    let (pace, noise) = (std::f64::consts::TAU * hz, sample(i));
    let (angle, rate) = (swing * (pace * i as f64 / 100.0).sin(), swing * pace * (pace * i as f64 / 100.0).cos());
    [-9.8 * angle.sin() + noise[0] / 20.0, noise[1] / 20.0, 9.8 * angle.cos(), noise[3] / 5.0, rate, noise[4] / 5.0]
}

fn units(log: &Log) -> [&str; 2] {
    [0, 3].map(|channel| log.sources[channel].unit.as_deref().unwrap())
}

fn problem(text: String) -> Problem {
    read_with(&ReadOptions::default(), text).unwrap_err().problem
}

#[test]
fn how_gravity_turns_shows_the_unit_of_the_rates_at_any_speed() {
    // From a slow robot on a gentle floor to a leg that swings at 11 rad/s.
    for (swing, hz) in [(0.01, 0.5), (0.1, 0.3), (0.5, 1.0), (0.9, 2.0)] {
        for (accel, gyro, expected) in [(1.0, 1.0, ["m/s^2", "rad/s"]), (1.0 / 9.8, DEGREES, ["g", "deg/s"])] {
            let log = read(csv(1500, |i| scaled(rocking(i, swing, hz), accel, gyro)));
            assert_eq!(units(&log), expected, "{swing} rad at {hz} Hz");
        }
    }
}

#[test]
fn a_bias_that_gravity_does_not_follow_is_in_degrees() {
    let parked = |bias: f64| read(csv(600, |i| [0.01, 0.02, sample(i)[2] / 50.0 + 9.6, bias, -bias, 0.0]));
    assert_eq!([units(&parked(1.5))[1], units(&parked(0.05))[1]], ["deg/s", "rad/s"]);
}

#[test]
fn a_rate_that_a_hung_sensor_holds_says_nothing_of_the_unit() {
    let hangs_at = |last: usize| read(csv(4000, |i| rocking(i.min(last), 0.1, 0.5)));
    assert_eq!([300, 1500].map(|last| units(&hangs_at(last))[1].to_owned()), ["rad/s"; 2]);
}

#[test]
fn a_wrong_stated_unit_is_corrected_either_way() {
    for (stated, scale, used) in [("rad/s", DEGREES, "deg/s"), ("deg/s", 1.0, "rad/s")] {
        let text = csv(1000, |i| scaled(rocking(i, 0.2, 0.4), 1.0, scale)).replacen("gx", &format!("gx ({stated})"), 1);
        assert_eq!(units(&read(text))[1], used);
    }
}

#[test]
fn where_two_readings_remain_or_none_the_unit_is_asked_for() {
    let weightless = csv(600, |i| [sample(i)[0], sample(i)[1], sample(i)[2] - 9.8, 0.0, rocking(i, 0.75, 2.0)[4], 0.0]);
    let in_counts = csv(600, |i| scaled(rocking(i, 0.02, 0.4), 1.0, 131.0 * DEGREES));
    let moves_late = csv(3000, |i| scaled(rocking(i, if i < 1200 { 0.0 } else { 0.2 }, 0.4), 1.0, DEGREES));
    let moves_late = moves_late.lines().enumerate().map(|(line, text)| match line {
        1..=1200 => text.rsplitn(4, ',').last().unwrap().to_owned() + ",0,0,0\n",
        _ => format!("{text}\n"),
    });
    for text in [weightless, in_counts, moves_late.collect()] {
        assert_eq!(problem(text.clone()).setting(), Some(Setting::GyroUnit));
        assert!(read_with(&ReadOptions::default().gyro_unit(GyroUnit::DEGREES), text).is_ok());
    }
}

#[test]
fn gravity_with_a_scale_error_is_still_gravity_and_a_compass_is_not() {
    let log = read(csv(900, |i| scaled(rocking(i, 1.2, 0.2), 0.8 / 9.8, 1.0)));
    assert!(units(&log)[0] == "g" && log.drive.gravity_included());
    let compass =
        table("time,x,y,z", |i, s| format!("{},{}", i * 10, join(&[s[0] + 40.0, s[1], s[2] + 80.0], 0.005, ",")));
    assert_eq!(problem(compass).setting(), Some(Setting::AccelUnit));
}

#[test]
fn one_garbled_sample_sways_neither_the_unit_nor_the_signal() {
    for (row, channel, value) in
        [(0, 0, 3e4), (3, 5, -31e3), (150, 2, 981.0), (150, 1, 98.0), (200, 4, 25.0), (299, 3, 1e9)]
    {
        let log =
            read(csv(300, |i| std::array::from_fn(|c| if (i, c) == (row, channel) { value } else { sample(i)[c] })));
        assert_eq!((units(&log), log.drive.up()), (["m/s^2", "rad/s"], Default::default()));
        assert!(
            matches!(log.notes[..], [Note::UnrealSamples { kind: "garbled", samples: 1, .. }]),
            "{value}: {:?}",
            log.notes
        );
        let is_kept = |(i, (_, values)): (usize, (f64, &[f32]))| values[0].is_nan() == (i == row);
        assert!(log.drive.imu().samples().enumerate().all(is_kept));
    }
    let bursts: [fn(usize, usize) -> Option<f64>; 3] = [
        |i, _| (i % 25 == 7).then_some(-9999.0),
        |i, c| ((200..230).contains(&i) && c < 3).then_some(-999.0),
        |i, c| ((200..202).contains(&i) && c == 2).then_some(100.0 + i as f64),
    ];
    for burst in bursts {
        let log = read(csv(600, |i| std::array::from_fn(|c| burst(i, c).unwrap_or(sample(i)[c]))));
        assert_eq!((units(&log), log.drive.up()), (["m/s^2", "rad/s"], Default::default()));
        assert!(log.drive.imu().samples().enumerate().all(|(i, (_, row))| row[0].is_nan() == burst(i, 2).is_some()));
    }
    // A blow that rings on is real.
    let blow = |i: usize| if i >= 150 { 140.0 * (-0.6f64).powi(i as i32 - 150) } else { 0.0 };
    assert_eq!(
        read(csv(300, |i| std::array::from_fn(|c| sample(i)[c] + if c == 2 { blow(i) } else { 0.0 }))).notes,
        []
    );
}

#[test]
fn a_dead_sensor_is_refused_and_a_dead_stretch_is_a_gap() {
    assert!(matches!(problem(csv(300, |_| [0.0; 6])), Problem::NoReadings));
    assert!(matches!(problem(csv(300, |_| sample(7))), Problem::Frozen));
    let with_stretch = |dead| read(csv(1200, |i| if (500..800).contains(&i) { dead } else { sample(i) }));
    let (zeros, hung) = (with_stretch([0.0; 6]), with_stretch(sample(499)));
    assert!(matches!(zeros.notes[..], [Note::UnrealSamples { samples: 300, .. }]), "{:?}", zeros.notes);
    assert_eq!(hung.notes, [Note::Hung(4.99)]);
    for (log, gaps) in [(zeros, 1), (hung, 0)] {
        let summary = Summary::of(log.drive.imu()).unwrap();
        assert_eq!((summary.repairs.gaps, summary.duration_s.round()), (gaps, 12.0));
    }
}

#[test]
fn a_strong_tone_at_half_the_rate_is_not_two_streams() {
    let humming =
        |i: usize| [[3.0, -3.0][i % 2] + sample(i)[0] / 20.0, sample(i)[1] / 20.0, 9.8, 0.0, sample(i)[3] / 5.0, 0.0];
    assert_eq!(read(csv(600, humming)).drive.imu().times().len(), 600);
}

#[test]
fn samples_that_a_driver_repeats_are_kept_once() {
    for copies in [2.0, 2.5, 4.0] {
        let log = read(csv(1200, |i| sample((i as f64 / copies) as usize)));
        assert!(
            log.drive.imu().samples().enumerate().all(|(i, (_, row))| (f64::from(row[0]) - sample(i)[0]).abs() < 1e-6)
        );
        approx::assert_relative_eq!(log.drive.imu().rate_hz(), 100.0 / copies, max_relative = 0.01);
    }
    let coarse = read(csv(1200, |i| [0.0, f64::from(u8::from(sample(i)[0] > 0.3)) / 25.0, 9.8, 0.0, 0.0, 0.0]));
    assert_eq!((coarse.drive.imu().times().len(), &coarse.notes[..]), (1200, &[Note::DeadChannel("ax".into())][..]));
}

#[test]
fn halves_that_take_turns_with_zeros_are_joined() {
    assert_is_the_drive(&read(table("time,ax,ay,az,wx,wy,wz", |i, s| {
        format!(
            "{0}.7,0,0,0,{2}\n{1},{3},0,0,0",
            i * 10 + 9,
            i * 10 + 10,
            join(&s[3..], 1.0, ","),
            join(&s[..3], 1.0, ",")
        )
    })));
}

#[test]
fn two_streams_that_nothing_marks_are_refused() {
    let turned = |s: [f64; 6]| [s[0], s[2], s[1], s[3], s[4], s[5]];
    let copied = |s: [f64; 6]| [s[0], s[1], s[2], s[0], s[1], s[2]];
    for text in [
        csv(600, |i| if i % 2 == 0 { sample(i) } else { turned(sample(i)) }),
        csv(600, |i| scaled(sample(i), if i % 5 == 0 { 1.0 / 9.8 } else { 1.0 }, 1.0)),
        csv(600, |i| copied(sample(i))),
        table("time,az", |i, s| format!("{0},{1}\n{0},{2}", i * 10, s[2], sample(i + 500)[2] + 0.4)),
    ] {
        assert!(refusal(&text).contains("interleaved"), "{}", refusal(&text));
    }
}

#[test]
#[ignore = "needs UNDERFOOT_DATA"]
fn every_walk_reads_in_its_own_unit_with_no_option() {
    let root = std::path::Path::new(&std::env::var_os("UNDERFOOT_DATA").unwrap()).join("walks");
    let files = root.read_dir().unwrap().map(|file| file.unwrap().path());
    let walks: Vec<_> = files.filter(|file| !file.to_string_lossy().contains("labels")).collect();
    assert_eq!(walks.len(), 12);
    for walk in walks {
        let log = underfoot_logs::read(&walk).unwrap();
        assert_eq!((units(&log), &log.notes[..]), (["m/s^2", "rad/s"], &[][..]), "{walk:?}");
        let rows = log.drive.imu().samples().take(5000);
        let rows = rows.map(|(time, row)| {
            format!("{time},{}\n", join(&scaled(std::array::from_fn(|c| row[c].into()), 1.0 / 9.8, DEGREES), 1.0, ","))
        });
        assert_eq!(units(&read(format!("time,ax,ay,az,wx,wy,wz\n{}", rows.collect::<String>()))), ["g", "deg/s"]);
    }
}
