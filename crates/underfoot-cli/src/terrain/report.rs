//! Hands the results of `terrain train` to the report page.

use anyhow::Result;
use underfoot::Confusion;
use underfoot::report::{Span, TerrainReport, Timeline};
use underfoot::terrain::{Drive, Labels, Trained};

const METHOD: &str = "A fifth of the labels were hidden at a time, touching ones together, and the drives were labelled \
    again. A class with a single labelled stretch cannot be tested. Expect less on ground that these drives do not cover.";

pub(super) fn page(drives: &[Drive], labels: &Labels, trained: &Trained, held_out: Confusion) -> Result<String> {
    let classes = trained.model.classes();
    let mut report = TerrainReport::new(classes);
    for (index, (drive, frames)) in drives.iter().zip(&trained.timelines).enumerate() {
        let imu = drive.imu();
        let column = imu.column(drive.up().axis.channel()).unwrap_or(0);
        let mut signal = Vec::new();
        drive.trace(column, |time, value| signal.push((time, value)));
        let name = &imu.channels()[column];
        let unit = if name.starts_with('w') { "rad/s" } else { "m/s²" };
        let spans = labels.as_slice().iter().filter(|label| label.drive == index).filter_map(|label| {
            Some(Span {
                start: label.start,
                end: label.end.unwrap_or(label.start),
                class: classes.index_of(&label.class)?,
            })
        });
        let predictions = || frames.iter().map(|frame| (frame.start..frame.end, frame.prediction));
        let timeline = Timeline::new(drive.name(), classes, drive.duration_s())
            .signal(format!("{name} ({unit})"), signal)
            .spans("labels", spans)
            .predictions("predicted", predictions())
            .confidence(predictions());
        report = report.drive(&timeline);
    }
    let points: Vec<f32> = trained.map.iter().flat_map(|frame| &frame.point).copied().collect();
    let frames = trained.map.iter().map(|frame| (frame.class, frame.labelled));
    report = report.map(&points, points.len() / trained.map.len(), frames)?;
    if held_out.total() > 0 {
        report = report.held_out(held_out, METHOD);
    }
    Ok(trained.settings.iter().fold(report, |report, (name, value)| report.setting(name, value)).html())
}
