use maud::html;

use super::axis::{Axis, is_drawable};
use super::canvas::{FAINT_INK, GRID, Svg, TOP, colour, legend, path, px, shorten};

const WIDTH: f64 = 480.0;
const ACROSS: [f64; 2] = [66.0, WIDTH - 20.0];
const UP: [f64; 2] = [TOP + 240.0, TOP + 4.0];
const TICKS: usize = 7;
/// A line of more points than this has no dots on them.
const MOST_DOTS: usize = 30;

/// Named lines over two axes, such as training curves or accuracy against labels.
#[derive(Clone, Debug, PartialEq)]
pub struct LinePlot {
    title: String,
    axis_names: [String; 2],
    lines: Vec<(String, Vec<(f64, f64)>)>,
    y_values: Vec<f64>,
}

impl LinePlot {
    /// A plot with no lines yet.
    pub fn new(title: impl Into<String>, x_name: impl Into<String>, y_name: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            axis_names: [x_name.into(), y_name.into()],
            lines: Vec::new(),
            y_values: Vec::new(),
        }
    }

    /// Adds a line through `(x, y)` points. Those that are not finite are left out.
    #[must_use]
    pub fn line(mut self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.lines.push((name.into(), points.into_iter().filter(|&(x, y)| is_drawable(x) && is_drawable(y)).collect()));
        self
    }

    /// Makes the y axis reach at least from `low` to `high`, so that plots can be compared.
    #[must_use]
    pub fn y_range(self, low: f64, high: f64) -> Self {
        Self { y_values: vec![low, high], ..self }
    }

    /// Draws it.
    pub fn svg(&self) -> Svg {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let across = Axis::over(points().map(|point| point.0), ACROSS);
        let up = Axis::over(points().map(|point| point.1).chain(self.y_values.iter().copied()), UP).rounded(TICKS);
        let entries = self.lines.iter().enumerate().map(|(index, (name, _))| (name.as_str(), colour(index)));
        let (legend, bottom) = legend(entries, ACROSS, UP[0] + 46.0);
        let body = html! {
            @for (y, text) in up.ticks(TICKS + 2) {
                path d=(path(ACROSS.map(|x| (x, y)))) stroke=(GRID) {}
                text x=(ACROSS[0] - 6.0) y=(px(y + 4.0)) text-anchor="end" fill=(FAINT_INK) { (text) }
            }
            @for (x, text) in across.ticks(TICKS) {
                path d=(path([(x, UP[0]), (x, UP[0] + 4.0)])) stroke=(FAINT_INK) {}
                text x=(px(x)) y=(UP[0] + 17.0) text-anchor="middle" fill=(FAINT_INK) { (text) }
            }
            text x=((ACROSS[0] + ACROSS[1]) / 2.0) y=(UP[0] + 35.0) text-anchor="middle" {
                (shorten(&self.axis_names[0], 56))
            }
            text transform={ "translate(18 " ((UP[0] + UP[1]) / 2.0) ")rotate(-90)" } text-anchor="middle" {
                (shorten(&self.axis_names[1], 36))
            }
            @for (index, (_, points)) in self.lines.iter().enumerate() {
                @let pixels = || points.iter().map(|&(x, y)| (across.pixel(x), up.pixel(y)));
                path d=(path(pixels())) fill="none" stroke=(colour(index)) stroke-width="2" stroke-linejoin="round" {}
                @if points.len() <= MOST_DOTS {
                    @for (x, y) in pixels() { circle cx=(px(x)) cy=(px(y)) r="3" fill=(colour(index)) {} }
                }
            }
            (legend)
        };
        Svg::new(&self.title, [WIDTH, bottom], &body)
    }
}
