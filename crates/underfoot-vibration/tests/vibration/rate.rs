use underfoot_vibration::{Error, estimate_rate};

fn assert_rate(case: &str, rate: f64, stamps: impl Iterator<Item = f64>) {
    let estimate = estimate_rate(&stamps.collect::<Vec<_>>()).unwrap();
    assert!((estimate / rate - 1.0).abs() < 0.003, "{case}: {estimate} Hz, not {rate}");
}

#[test]
fn faulty_stamps_give_the_true_rate() {
    let mut rng = fastrand::Rng::with_seed(0);
    for rate in [10.0, 100.0, 411.6] {
        let even = || (0..5000).map(|i| f64::from(i) / rate);
        for periods in [0.2, 0.5, 1.0, 3.0] {
            assert_rate("jitter", rate, even().map(|time| 1.7e9 + time + periods * rng.f64() / rate));
        }
        assert_rate("drops", rate, even().filter(|_| rng.u8(..7) > 0));
        assert_rate("copies", rate, even().flat_map(|time| vec![time; 1 + usize::from(rng.u8(..10) == 0)]));
        assert_rate("gaps", rate, even().filter(|time| (time * rate) % 1000.0 < 700.0));
        assert_rate("resets", rate, even().map(|time| time % (1500.0 / rate)));
        assert_rate("NaN", rate, even().map(|time| if rng.u8(..50) == 0 { f64::NAN } else { time }));
        assert_rate("milliseconds", rate, even().map(|time| (time * 1e3).round() / 1e3));
        assert_rate("bursts", rate, (0..5000).map(|i| (f64::from(i / 4 * 4) + 0.01 * f64::from(i % 4)) / rate));
        assert_rate("equal bursts", rate, (0..5000).map(|i| f64::from(i / 5 * 5) / rate));
    }
}

#[test]
fn stamps_that_do_not_rise_are_an_error() {
    for stamps in [&[][..], &[1.0], &[2.0, 2.0, 2.0], &[3.0, 2.0, 1.0], &[f64::NAN, 1.0]] {
        assert_eq!(estimate_rate(stamps), Err(Error::NoRate { stamps: stamps.len() }));
    }
    assert_eq!(estimate_rate(&[0.0, 0.02]), Ok(50.0));
}
