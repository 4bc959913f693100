use approx::assert_abs_diff_eq;
use underfoot_vibration::{Error, Standardizer};

fn standardized(mut column: Vec<f32>) -> Vec<f32> {
    Standardizer::fit(&column, 1).unwrap().apply(&mut column).unwrap();
    column
}

#[test]
fn a_constant_becomes_zero_and_a_small_signal_does_not() {
    assert_eq!(standardized(vec![14.62; 1000]), [0.0; 1000]);
    assert_eq!(standardized(vec![14.62, 14.62_f32.next_up(), 14.62]), [0.0; 3]);
    assert_abs_diff_eq!(standardized(vec![1e-12, 2e-12, 3e-12])[..], [-1.224745, 0.0, 1.224745][..], epsilon = 1e-6);
}

#[test]
fn bad_rows_are_errors() {
    let error = Standardizer::fit(&[1.0, 2.0, 3.0, f32::INFINITY], 2).unwrap_err();
    assert_eq!(error, Error::BadFeature { row: 1, column: 1, value: f32::INFINITY });
    assert!(Standardizer::fit(&[], 2).is_err() && Standardizer::fit(&[1.0], 0).is_err());
    assert!(Standardizer::fit(&[1.0, 2.0], 2).unwrap().apply(&mut [0.0; 3]).is_err());
}

#[test]
fn it_is_saved_exactly_and_checked_on_loading() {
    let fitted = Standardizer::fit(&[0.1, 7.0, 0.35, -2.0], 2).unwrap();
    assert_eq!(serde_json::from_str::<Standardizer>(&serde_json::to_string(&fitted).unwrap()).unwrap(), fitted);
    assert!(serde_json::from_str::<Standardizer>(r#"{"means":[0,1],"scales":[1]}"#).is_err());
}
