use std::collections::BTreeMap;
use std::ops::Range;

use maud::{Markup, html};
use underfoot_core::{Classes, Prediction};

use super::axis::{Axis, is_drawable};
use super::canvas::{FAINT_INK, Svg, TOP, class_colours, colour, legend, name_width, path, px, shorten};

const COLUMNS: usize = 840;
const BACKGROUND: &str = "#f4f4f4";
const STRIP_HEIGHT: f64 = 24.0;
const SPACING: f64 = 8.0;

/// A stretch of time of one class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// Seconds.
    pub start: f64,
    /// Seconds. For one moment it equals `start`.
    pub end: f64,
    /// An index into the classes.
    pub class: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fill {
    Class(usize),
    Stationary,
    Unknown,
}

impl Fill {
    fn colour(self) -> String {
        match self {
            Self::Class(class) => colour(class),
            Self::Stationary => "#bbb".to_owned(),
            Self::Unknown => "#111".to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Row {
    /// What covers most of each column.
    Strip(Vec<Option<Fill>>),
    /// The least and greatest value in each column, and what the axis must also reach.
    Band { columns: Vec<Option<[f64; 2]>>, reach: Vec<f64>, height: f64 },
}

/// Rows over one axis of time: signals, labels, predictions and confidence.
///
/// Each row is reduced to columns of pixels as it is added, so hours make no larger a picture than minutes.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    title: String,
    classes: Classes,
    seconds: f64,
    rows: Vec<(String, Row)>,
}

impl Timeline {
    /// A time line from 0 to `seconds`, with no rows yet. What lies outside it is not drawn.
    pub fn new(title: impl Into<String>, classes: &Classes, seconds: f64) -> Self {
        let seconds = if seconds > 0.0 && is_drawable(seconds) { seconds } else { 1.0 };
        Self { title: title.into(), classes: classes.clone(), seconds, rows: Vec::new() }
    }

    /// Adds a row with the range of `(time, value)` samples in each column.
    #[must_use]
    pub fn signal(mut self, name: impl Into<String>, samples: impl IntoIterator<Item = (f64, f32)>) -> Self {
        let columns = self.ranges(samples.into_iter().map(|(time, value)| (time..time, f64::from(value))));
        self.rows.push((name.into(), Row::Band { columns, reach: Vec::new(), height: 90.0 }));
        self
    }

    /// Adds a row of classes, such as the labels. Even a moment shows.
    #[must_use]
    pub fn spans(self, name: impl Into<String>, spans: impl IntoIterator<Item = Span>) -> Self {
        self.strip(name.into(), spans.into_iter().map(|span| (span.start..span.end, Fill::Class(span.class))))
    }

    /// Adds a row with the class of each frame, or its state where that is not `ok`.
    #[must_use]
    pub fn predictions<'a>(
        self,
        name: impl Into<String>,
        frames: impl IntoIterator<Item = (Range<f64>, Prediction<'a>)>,
    ) -> Self {
        let fill = |prediction| match prediction {
            Prediction::Ok(estimate) => Fill::Class(estimate.class),
            Prediction::Stationary(_) => Fill::Stationary,
            Prediction::Unknown(_) => Fill::Unknown,
        };
        self.strip(name.into(), frames.into_iter().map(|(seconds, prediction)| (seconds, fill(prediction))))
    }

    /// Adds a row with the range of the frames' confidence in each column.
    #[must_use]
    pub fn confidence<'a>(mut self, frames: impl IntoIterator<Item = (Range<f64>, Prediction<'a>)>) -> Self {
        let confidence = |prediction| {
            let (Prediction::Ok(estimate) | Prediction::Stationary(estimate) | Prediction::Unknown(estimate)) =
                prediction;
            f64::from(estimate.confidence)
        };
        let columns = self.ranges(frames.into_iter().map(|(seconds, prediction)| (seconds, confidence(prediction))));
        self.rows.push(("confidence".into(), Row::Band { columns, reach: vec![0.0, 1.0], height: 48.0 }));
        self
    }

    /// Draws it.
    pub fn svg(&self) -> Svg {
        let left = self.rows.iter().map(|(name, _)| name_width(name)).fold(0.0, f64::max) + 20.0;
        let right = left + COLUMNS as f64;
        let (unit, unit_seconds) = match self.seconds {
            ..300.0 => ("s", 1.0),
            ..18_000.0 => ("min", 60.0),
            _ => ("h", 3600.0),
        };
        let bottom = TOP + self.rows.iter().map(|(_, row)| row.height() + SPACING).sum::<f64>();
        let is_shown =
            |fill| self.rows.iter().any(|row| matches!(&row.1, Row::Strip(all) if all.contains(&Some(fill))));
        let states = [("stationary", Fill::Stationary), ("unknown", Fill::Unknown)];
        let states = states.into_iter().filter(|&(_, fill)| is_shown(fill)).map(|(name, fill)| (name, fill.colour()));
        let (legend, height) = legend(states.chain(class_colours(self.classes.names())), [left, right], bottom + 24.0);
        let mut top = TOP;
        let body = html! {
            @for (name, row) in &self.rows {
                @let y = { top += row.height() + SPACING; top - row.height() - SPACING };
                g transform={ "translate(" (left) " " (y) ")" } {
                    text x="-8" y=(row.height() / 2.0 + 4.0) text-anchor="end" { (shorten(name, 28)) }
                    rect width=(COLUMNS) height=(row.height()) fill=(BACKGROUND) {}
                    (row.draw())
                }
            }
            @for (x, text) in Axis::over([0.0, self.seconds / unit_seconds], [left, right]).ticks(12) {
                path d=(path([(x, bottom - SPACING), (x, bottom - 3.0)])) stroke=(FAINT_INK) {}
                text x=(px(x)) y=(bottom + 10.0) text-anchor="middle" fill=(FAINT_INK) { (text) " " (unit) }
            }
            (legend)
        };
        Svg::new(&self.title, [right + 48.0, height], &body)
    }

    /// The columns that a stretch touches.
    #[inline]
    fn columns(&self, seconds: &Range<f64>) -> Range<usize> {
        if !(seconds.start <= self.seconds && seconds.end >= seconds.start.max(0.0)) {
            return 0..0;
        }
        let column = |time: f64| ((time / self.seconds * COLUMNS as f64) as usize).min(COLUMNS - 1);
        column(seconds.start)..column(seconds.end) + 1
    }

    fn ranges(&self, values: impl Iterator<Item = (Range<f64>, f64)>) -> Vec<Option<[f64; 2]>> {
        let mut columns: Vec<Option<[f64; 2]>> = vec![None; COLUMNS];
        for (seconds, value) in values.filter(|(_, value)| value.is_finite()) {
            for column in &mut columns[self.columns(&seconds)] {
                let [low, high] = column.get_or_insert([value; 2]);
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        columns
    }

    fn strip(mut self, name: String, spans: impl Iterator<Item = (Range<f64>, Fill)>) -> Self {
        let (mut cover, width) = (vec![BTreeMap::<Fill, f64>::new(); COLUMNS], self.seconds / COLUMNS as f64);
        for (seconds, fill) in spans {
            // A moment is widened, to be seen.
            let margin = ((width - (seconds.end - seconds.start)) / 2.0).max(0.0);
            let (start, end) = (seconds.start - margin, seconds.end + margin);
            for column in self.columns(&(start..end)) {
                let overlap = end.min((column + 1) as f64 * width) - start.max(column as f64 * width);
                *cover[column].entry(fill).or_default() += overlap;
            }
        }
        let most = |cover: BTreeMap<Fill, f64>| cover.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|most| most.0);
        self.rows.push((name, Row::Strip(cover.into_iter().map(most).collect())));
        self
    }
}

impl Row {
    fn height(&self) -> f64 {
        match *self {
            Self::Strip(_) => STRIP_HEIGHT,
            Self::Band { height, .. } => height,
        }
    }

    fn draw(&self) -> Markup {
        match self {
            Self::Strip(columns) => {
                let (mut runs, mut x) = (BTreeMap::<Fill, String>::new(), 0);
                for run in columns.chunk_by(PartialEq::eq) {
                    if let Some(fill) = run[0] {
                        *runs.entry(fill).or_default() += &format!("M{x} {}h{}", STRIP_HEIGHT / 2.0, run.len());
                    }
                    x += run.len();
                }
                html! {
                    g stroke-width=(STRIP_HEIGHT) shape-rendering="crispEdges" {
                        @for (fill, runs) in runs { path d=(runs) stroke=(fill.colour()) {} }
                    }
                }
            }
            Self::Band { columns, reach, height } => {
                let up = Axis::over(without_spikes(columns).chain(reach.iter().copied()), [height - 2.0, 2.0]);
                let bar = |(x, column): (usize, &Option<[f64; 2]>)| {
                    let [bottom, top] = (*column)?.map(|value| up.pixel(value).round());
                    Some(format!("M{x}.5 {top}V{bottom}"))
                };
                html! {
                    path d=(columns.iter().enumerate().filter_map(bar).collect::<String>())
                        stroke="#445" stroke-width="1.2" stroke-linecap="square" {}
                    @for (y, text) in up.ticks((height / 22.0) as usize) {
                        text x=(COLUMNS + 5) y=(px(y + 3.0)) font-size="10" fill=(FAINT_INK) { (text) }
                    }
                }
            }
        }
    }
}

/// The columns' values, less a few so far out that they would flatten the rest.
fn without_spikes(columns: &[Option<[f64; 2]>]) -> impl Iterator<Item = f64> {
    let mut values: Vec<f64> = columns.iter().flatten().flatten().copied().collect();
    values.sort_by(f64::total_cmp);
    let trimmed = &values[values.len() / 100..values.len() - values.len() / 100];
    let (low, high) = (trimmed.first().copied().unwrap_or(0.0), trimmed.last().copied().unwrap_or(0.0));
    values.into_iter().filter(move |value| (low - (high - low)..=high + (high - low)).contains(value))
}
