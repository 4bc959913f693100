//! The paper's figures, each for both kinds of features.

use underfoot::report::{ClassMap, LinePlot, Svg, Tsne, confusion_plot};
use underfoot::terrain::PaperParams;
use underfoot::vibration::Standardizer;
use underfoot_examples::terrain::Result;

use crate::trials::{DOMAINS, DWELLS, Labelling, Learner, Setting, Trials};

const LABEL_COUNTS: [usize; 5] = [10, 20, 30, 60, 100];

/// Figure 5.
pub(crate) fn maps(trials: &Trials) -> Result<Svg> {
    let (course, mut plots) = (trials.first_course(), Vec::new());
    for (domain, features) in DOMAINS {
        let frames = Setting::usual(features).params(&PaperParams::default()).frames(&course.drives)?;
        let (mut rows, width) = (frames.features().to_vec(), frames.names().len());
        Standardizer::fit(&rows, width)?.apply(&mut rows)?;
        let places = Tsne::default().embed(&rows, width)?.into_iter().zip(frames.spans());
        let points = places.filter_map(|(place, (_, frame))| Some((place, course.true_class(&frame)?)));
        plots.push(ClassMap::new(format!("t-SNE of the {domain} features"), &course.classes).points(points).svg());
    }
    Ok(Svg::grid(&plots, 2))
}

/// Parts (a) and (b) of figures 7 to 9.
pub(crate) fn confusions(trials: &Trials) -> Result<Svg> {
    let mut plots = Vec::new();
    for (domain, features) in DOMAINS {
        for (name, learner) in Learner::of_the_paper() {
            let confusion = trials.run(&learner, Setting::usual(features))?;
            let title = format!("{name}, {domain} features: {:.1}%", 100.0 * confusion.accuracy());
            plots.push(confusion_plot(&title, &confusion));
        }
    }
    Ok(Svg::grid(&plots, 3))
}

/// Parts (c) and (d) of figures 7 to 9, with the baseline that the paper lacks.
pub(crate) fn accuracy_with_random_labels(trials: &Trials) -> Result<Svg> {
    let mut plots = Vec::new();
    for (domain, features) in DOMAINS {
        let mut plot = accuracy_plot(format!("LS1, {domain} features, dwell 264"));
        for (name, learner) in Learner::of_the_paper().into_iter().chain([("nearest label", Learner::NearestLabel)]) {
            plot = plot.line(name, curve(trials, &learner, Setting::usual(features), Labelling::Random)?);
        }
        plots.push(plot.svg());
    }
    Ok(Svg::grid(&plots, 2))
}

/// Figures 11 and 12.
pub(crate) fn accuracy_with_clustered_labels(trials: &Trials) -> Result<Svg> {
    let (learner, mut plots) = (Learner::LapSvm(PaperParams::default()), Vec::new());
    for (domain, features) in DOMAINS {
        let mut plot = accuracy_plot(format!("p-LapSVM under LS2, {domain} features"));
        for dwell in DWELLS {
            let setting = Setting { dwell, ..Setting::usual(features) };
            plot = plot.line(format!("dwell {dwell}"), curve(trials, &learner, setting, Labelling::Clustered)?);
        }
        plots.push(plot.svg());
    }
    Ok(Svg::grid(&plots, 2))
}

fn accuracy_plot(title: String) -> LinePlot {
    LinePlot::new(title, "labels a class", "accuracy (%)").y_range(50.0, 100.0)
}

fn curve(
    trials: &Trials,
    learner: &Learner,
    setting: Setting,
    labelling: fn(usize) -> Labelling,
) -> Result<Vec<(f64, f64)>> {
    let point = |each| Ok((each as f64, trials.accuracy(learner, Setting { labelling: labelling(each), ..setting })?));
    LABEL_COUNTS.into_iter().map(point).collect()
}
