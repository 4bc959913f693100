//! Draws the labels of one spliced BorealTC drive along time, as the README shows them.
//!
//! ```text
//! cargo run --release --example terrain_timeline -- BOREALTC_FOLDER docs/images/terrain.svg
//! ```

use underfoot::report::{Span, Timeline};
use underfoot::terrain::{Labels, TerrainParams};
use underfoot_examples::terrain::{BorealTc, Result};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [folder, out] = &arguments[..] else { return Err("usage: terrain_timeline BOREALTC_FOLDER OUT.svg".into()) };
    let (course, params) = (BorealTc::read(folder.as_ref())?.splice(132, 33, 0)?, TerrainParams::default());
    let labels = params.sample_labels(&course.drives, &course.truth, 5)?;

    let spans = |labels: &Labels| -> Vec<Span> {
        let all = labels.as_slice().iter().map(|label| (label.start, label.end, course.class(&label.class)));
        all.map(|(start, end, class)| Span { start: start - 0.5, end: end.unwrap_or(start + 0.5), class }).collect()
    };
    let title = "One drive spliced from real IMU runs (BorealTC): 11 minutes labelled from 25 seconds of labels";
    let mut timeline = Timeline::new(title, &course.classes, course.drives[0].duration_s())
        .spans("true ground", spans(&course.truth))
        .spans("labels given", spans(&labels));
    let frames = params.frames(&course.drives)?;
    for (method, answers) in [
        ("underfoot", course.answers(&params.fit(&course.drives, &labels)?.timelines[0])),
        ("SVM, same features", course.svm(&frames, &labels)?),
        ("the paper's LapSVM", course.answers(&TerrainParams::paper().fit(&course.drives, &labels)?.timelines[0])),
        ("nearest label", course.nearest_label(&frames, &labels)),
    ] {
        let name = format!("{method}: {:.0}%", 100.0 * course.score(&answers, &labels).accuracy());
        let frames = answers.into_iter().map(|(frame, class)| Span { start: frame.start, end: frame.end, class });
        timeline = timeline.spans(name, frames);
    }
    Ok(std::fs::write(out, timeline.svg().as_str())?)
}
