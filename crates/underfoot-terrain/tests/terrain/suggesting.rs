use std::collections::BTreeSet;

use underfoot_terrain::{Label, Labels, Moment, Strategy, TerrainParams};

use crate::simulated::*;

const LOPSIDED: Route = &[("grass", 150), ("gravel", 20), ("parked", 200), ("grass", 100), ("tiles", 20)];

fn grounds(moments: &[Moment]) -> BTreeSet<&'static str> {
    moments.iter().map(|moment| ground_at(LOPSIDED, moment.start + 0.5)).collect()
}

#[test]
fn a_few_suggestions_find_every_ground_and_skip_the_stop() {
    let drives = [drive(LOPSIDED, 1)];
    let moments = TerrainParams::default().suggest(&drives, &Labels::default(), 4, Strategy::Coverage).unwrap();
    assert_eq!(grounds(&moments), BTreeSet::from(["grass", "gravel", "tiles"]));
}

#[test]
fn given_labels_the_next_suggestion_is_the_ground_that_has_none() {
    let drives = [drive(LOPSIDED, 1)];
    let known = [(50.0, "grass"), (110.0, "grass"), (160.0, "gravel"), (420.0, "grass")];
    let labels = Labels::new(known.map(|(time, class)| Label::moment(time, class)), &drives).unwrap();
    let moments = TerrainParams::default().suggest(&drives, &labels, 1, Strategy::Coverage).unwrap();
    assert_eq!(grounds(&moments), BTreeSet::from(["tiles"]));
}

#[test]
fn suggestions_never_overlap_each_other_or_a_label() {
    let drives = [drive(&[("grass", 20)], 1), drive(&[("tiles", 20)], 2)];
    let given = Labels::new([Label::interval(3.0..9.0, "grass"), Label::moment(12.2, "grass")], &drives).unwrap();
    for strategy in [Strategy::Coverage, Strategy::Clusters, Strategy::Random] {
        for (count, least) in [(10, 10), (500, 22)] {
            let moments = TerrainParams::default().suggest(&drives, &given, count, strategy).unwrap();
            assert!((least..=count).contains(&moments.len()));
            // Labels that overlap and disagree would be refused.
            let filled = moments.iter().enumerate().map(|(index, moment)| moment.labelled(index.to_string()));
            Labels::new(filled.chain(given.as_slice().iter().cloned()), &drives).unwrap();
        }
    }
}

#[test]
fn the_papers_first_strategy_draws_equally_from_each_class() {
    let drives = [drive(TOUR, 1)];
    let truth = Labels::new([Label::interval(0.0..30.0, "grass"), Label::interval(30.0..55.0, "gravel")], &drives);
    let drawn = TerrainParams::paper().sample_labels(&drives, &truth.unwrap(), 7).unwrap();
    assert!(drawn.as_slice().iter().all(|label| label.class == ground_at(TOUR, label.start)));
    assert_eq!(
        (drawn.as_slice().len(), drawn.as_slice().iter().filter(|label| label.class == "grass").count()),
        (14, 7)
    );
}
