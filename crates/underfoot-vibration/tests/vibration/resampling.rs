use std::f64::consts::TAU;

use underfoot_vibration::Error;

use crate::signals::{Samples, condition, usual};

fn tone(hz: f64, time: f64) -> f32 {
    (TAU * hz * time + 0.7).sin() as f32
}

/// The largest error in the frames of a tone sampled at `rate`, away from their last `spared` samples.
fn worst_error(rate: f64, hz: f64, gain: f32, spared: usize) -> f32 {
    let samples: Samples =
        (0..(6.0 * rate).ceil() as u32).map(|i| f64::from(i) / rate).map(|t| (t, tone(hz, t))).collect();
    let frames = condition(&usual().input_rate(rate), &samples).0;
    assert!(frames.iter().map(|frame| frame.end).eq((2..=12).map(|halves| f64::from(halves) / 2.0)));
    let mut worst = 0.0_f32;
    for frame in &frames[1..] {
        for (index, value) in frame.samples[..100 - spared].iter().enumerate() {
            worst = worst.max((value - gain * tone(hz, frame.start + index as f64 / 100.0)).abs());
        }
    }
    worst
}

#[test]
fn the_pass_band_keeps_its_size_and_timing() {
    for rate in [93.0, 101.5, 128.0, 200.0, 411.6, 1000.0] {
        for hz in [1.0, 17.0, 41.0] {
            assert!(worst_error(rate, hz, 1.0, 20) < 0.005, "{hz} Hz at {rate} Hz");
        }
        assert!(worst_error(rate, 5.0, 1.0, 0) < 0.12, "the end of a frame at {rate} Hz");
    }
    assert!(worst_error(400.0, 45.0, 1.0, 20) < 0.005);
}

#[test]
fn what_is_above_half_the_rate_does_not_alias() {
    for (rate, hz) in [(200.0, 56.0), (200.0, 90.0), (411.6, 130.0), (1000.0, 310.0)] {
        assert!(worst_error(rate, hz, 0.0, 20) < 0.002, "{hz} Hz at {rate} Hz");
    }
    assert!(worst_error(411.6, 130.0, 0.0, 0) < 0.1);
}

#[test]
fn a_constant_stays_exactly_constant() {
    let samples: Samples = (0..1000).map(|i| (f64::from(i) / 333.0, 9.81)).collect();
    let frames = condition(&usual().input_rate(333.0), &samples).0;
    assert!(frames.len() == 5 && frames.iter().flat_map(|frame| &frame.samples).all(|&value| value == 9.81));
}

#[test]
fn the_filter_does_not_reach_across_a_gap() {
    let level = |i: u32| if i < 500 { 100.0 } else { 1.0 };
    let samples: Samples = (0..500).chain(590..1200).map(|i| (f64::from(i) / 200.0, level(i))).collect();
    let frames = condition(&usual().input_rate(200.0), &samples).0;
    assert_eq!(frames[4].start, 3.0);
    assert!(frames[4].samples.iter().all(|&value| value == 1.0));
}

#[test]
fn a_slow_input_is_refused() {
    assert_eq!(usual().input_rate(50.0).build().unwrap_err(), Error::TooSlow { input_hz: 50.0, frame_hz: 100.0 });
}
