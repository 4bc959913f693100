use underfoot_report::{Tsne, TsneError};

/// Four clusters of 50 rows in ten dimensions, taking turns.
fn clusters() -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(0);
    (0..2000).map(|index| rng.f32() + if index % 10 == index / 10 % 4 { 2.0 } else { 0.0 }).collect()
}

#[test]
fn each_point_lies_nearest_to_its_own_cluster() {
    let map = Tsne::default().embed(&clusters(), 10).unwrap();
    for (point, [x, y]) in map.iter().enumerate() {
        let distance = |other: &usize| (map[*other][0] - x).hypot(map[*other][1] - y);
        let nearest = (0..map.len()).filter(|&other| other != point).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        assert_eq!(nearest.unwrap() % 4, point % 4);
    }
}

#[test]
fn the_map_is_the_same_on_any_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Tsne::default().iterations(60).embed(&clusters(), 10).unwrap())
    });
    assert_eq!(one, three);
}

#[test]
fn few_or_equal_rows_have_finite_places() {
    for rows in [&[][..], &[1.0], &[1.0, 2.0], &[1.0, 2.0, 9.0], &[5.0; 40]] {
        let map = Tsne::default().embed(rows, 1).unwrap();
        assert!(map.len() == rows.len() && map.as_flattened().iter().all(|value| value.is_finite()), "{rows:?}");
    }
}

#[test]
fn bad_input_is_refused() {
    assert!(matches!(Tsne::default().embed(&[1.0, f32::NAN], 1), Err(TsneError::Rows(_))));
    assert!(matches!(Tsne::default().perplexity(0.0).embed(&[1.0], 1), Err(TsneError::Perplexity(_))));
    assert!(matches!(Tsne::default().embed(&vec![0.0; 50_001], 1), Err(TsneError::TooManyRows(50_001))));
}
