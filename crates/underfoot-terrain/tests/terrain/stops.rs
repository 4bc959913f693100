use std::f32::consts::TAU;

use underfoot_core::State;
use underfoot_terrain::{Label, Series};

use crate::simulated::*;

const WITH_STOPS: Route =
    &[("grass", 30), ("parked", 20), ("gravel", 30), ("parked", 20), ("tiles", 30), ("parked", 20), ("grass", 10)];

/// Samples with a sensor's noise throughout, and `more` added to those of the stops.
fn stopping(seed: u64, more: impl Fn(usize) -> [f32; 6]) -> Vec<[f32; 6]> {
    let mut rows = with_noise(samples(WITH_STOPS, seed), 0.14);
    for (sample, row) in
        rows.iter_mut().enumerate().filter(|(at, _)| ground_at(WITH_STOPS, *at as f64 / 100.0) == "parked")
    {
        row.iter_mut().zip(more(sample)).for_each(|(value, more)| *value += more);
    }
    rows
}

#[test]
fn labels_made_while_parked_belong_to_the_ground_before_the_stop() {
    let labels = vec![Label::moment(40.0, "grass"), Label::moment(90.0, "gravel"), Label::moment(140.0, "tiles")];
    let trained = fit(&[drive_of(&stopping(1, |_| [0.0; 6]))], labels);
    assert_eq!(share(&trained.timelines[0], 32.0..49.0, State::Stationary), 1.0);
    assert!(accuracy(&trained.model.predict(&drive(TOUR, 2)).unwrap(), TOUR) > 0.9);
}

#[test]
fn an_idling_engine_and_a_biased_gyro_are_stops() {
    let engine =
        |sample: usize| [0.5, 0.5, 0.5, 0.02, 0.02, 0.02].map(|size| size * (TAU * 0.29 * sample as f32).sin());
    for more in [&engine as &dyn Fn(usize) -> [f32; 6], &|_| [0.0, 0.0, 0.0, 0.15, 0.15, 0.15]] {
        let model = fit(&[drive_of(&stopping(1, more))], moments(WITH_STOPS, 7, "parked")).model;
        let tomorrow = model.predict(&drive_of(&stopping(2, more))).unwrap();
        assert_eq!(share(&tomorrow, 82.0..100.0, State::Stationary), 1.0);
        assert_eq!(share(&tomorrow, 102.0..130.0, State::Stationary), 0.0);
    }
}

#[test]
fn wheel_speed_tells_a_stop_however_the_robot_shakes() {
    let shaken = |seed| {
        let speed = |step: usize| f32::from(ground_at(WITH_STOPS, step as f64 / 10.0) != "parked");
        let wheels = Series::even(["velL"], (0..1600).map(speed).collect(), 10.0).unwrap();
        drive_of(&with_noise(samples(WITH_STOPS, seed), 1.0)).with_extra(wheels).unwrap()
    };
    let tomorrow = fit(&[shaken(1)], moments(WITH_STOPS, 7, "parked")).model.predict(&shaken(2)).unwrap();
    assert_eq!(share(&tomorrow, 82.0..100.0, State::Stationary), 1.0);
}

#[test]
fn a_smooth_floor_at_a_third_of_its_shake_is_no_stop() {
    let scaled = |route, scale: f32| Vec::from_iter(samples(route, 1).iter().map(|row| row.map(|value| scale * value)));
    let model = fit(&[drive_of(&scaled(TOUR, 0.25))], moments(TOUR, 7, "")).model;
    let slowly = model
        .predict(&drive_of(&[scaled(&[("gravel", 10)], 0.25), scaled(&[("tiles", 30)], 0.25 / 3.0)].concat()))
        .unwrap();
    assert!(share(&slowly, 12.0..40.0, State::Stationary) < 0.2);
}

#[test]
fn a_robot_that_has_not_moved_or_whose_sensor_is_frozen_does_not_know_its_ground() {
    let mut rows = samples(&[("parked", 10), ("grass", 10), ("parked", 10), ("grass", 20)], 2);
    let last = rows[3999];
    rows[4000..].fill(last);
    let timeline = WELL_LABELLED.model.predict(&drive_of(&rows)).unwrap();
    assert_eq!(share(&timeline, 0.0..10.0, State::Unknown), 1.0);
    assert_eq!(share(&timeline, 21.0..30.0, State::Stationary), 1.0);
    assert_eq!(share(&timeline, 41.0..50.0, State::Unknown), 1.0);
}

#[test]
fn a_knock_before_the_start_is_not_ground_to_stand_on() {
    let timeline = WELL_LABELLED.model.predict(&drive(&[("parked", 5), ("grating", 2), ("parked", 10)], 2)).unwrap();
    assert_eq!(share(&timeline, 0.0..17.0, State::Unknown), 1.0);
}
