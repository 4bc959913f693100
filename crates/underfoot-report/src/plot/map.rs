use std::collections::BTreeMap;
use std::fmt::Write;

use maud::html;
use underfoot_core::Classes;

use super::axis::Axis;
use super::canvas::{GRID, INK, Svg, TOP, class_colours, colour, legend, px};

const WIDTH: f64 = 480.0;
const SIDE: f64 = WIDTH - 24.0;

/// A scatter plot of points by class, with no axes, such as a [`Tsne`](crate::Tsne) map.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassMap {
    title: String,
    classes: Classes,
    /// Each place and class, and whether it is ringed.
    points: Vec<([f32; 2], usize, bool)>,
}

impl ClassMap {
    /// A map with no points yet.
    pub fn new(title: impl Into<String>, classes: &Classes) -> Self {
        Self { title: title.into(), classes: classes.clone(), points: Vec::new() }
    }

    /// Adds places with their classes. Those that are not finite are left out.
    #[must_use]
    pub fn points(self, points: impl IntoIterator<Item = ([f32; 2], usize)>) -> Self {
        self.add(points, false)
    }

    /// Adds points that stand out, such as the labelled ones.
    #[must_use]
    pub fn ringed_points(self, points: impl IntoIterator<Item = ([f32; 2], usize)>) -> Self {
        self.add(points, true)
    }

    /// Draws it.
    pub fn svg(&self) -> Svg {
        let axis = |axis: usize, pixels| Axis::over(self.points.iter().map(|point| point.0[axis].into()), pixels);
        let (across, up) = (axis(0, [22.0, SIDE + 2.0]), axis(1, [TOP + SIDE - 10.0, TOP + 10.0]));
        // Each dot is a line of no length with round ends, so a class is one short path.
        let mut dots = BTreeMap::<(bool, usize), String>::new();
        for &([x, y], class, ringed) in &self.points {
            let (x, y) = (px(across.pixel(x.into())), px(up.pixel(y.into())));
            write!(dots.entry((ringed, class)).or_default(), "M{x} {y}h0").expect("a string takes any text");
        }
        let (legend, bottom) = legend(class_colours(self.classes.names()), [12.0, WIDTH], TOP + SIDE + 10.0);
        let body = html! {
            rect x="12" y=(TOP) width=(SIDE) height=(SIDE) fill="none" stroke=(GRID) {}
            g stroke-linecap="round" {
                @for (&(ringed, class), dots) in &dots {
                    @if ringed { path d=(dots) stroke=(INK) stroke-width="9" {} }
                    path d=(dots) stroke=(colour(class)) stroke-width=(if ringed { 6.5 } else { 4.5 })
                        stroke-opacity=[(!ringed).then_some(0.75)] {}
                }
            }
            (legend)
        };
        Svg::new(&self.title, [WIDTH, bottom], &body)
    }

    fn add(mut self, points: impl IntoIterator<Item = ([f32; 2], usize)>, ringed: bool) -> Self {
        let finite = points.into_iter().filter(|(place, _)| place.iter().all(|value| value.is_finite()));
        self.points.extend(finite.map(|(place, class)| (place, class, ringed)));
        self
    }
}
