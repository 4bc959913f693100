//! What every plot has: the document, its title, colours and legend. Lengths are pixels.

use std::fmt;

use maud::{Markup, PreEscaped, html};

pub(super) const INK: &str = "#222";
pub(super) const FAINT_INK: &str = "#666";
pub(super) const GRID: &str = "#e4e4e4";
/// The height of the title.
pub(super) const TOP: f64 = 38.0;
pub(super) const LINE_HEIGHT: f64 = 18.0;
/// The most characters shown of a name.
pub(super) const NAME_LENGTH: usize = 28;
const LEGEND_ENTRIES: usize = 40;

/// The eight colours of Okabe and Ito, which colour-blind readers can tell apart, with brown for their black.
const PALETTE: [&str; 8] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b4c2a", "#f0e442"];

/// A finished plot: an SVG document, which can be saved as a file or put in a page.
#[derive(Clone, Debug, PartialEq)]
pub struct Svg {
    markup: String,
    size: [f64; 2],
}

impl Svg {
    /// The document.
    pub fn as_str(&self) -> &str {
        &self.markup
    }

    /// Several plots as one, row by row.
    pub fn grid(plots: &[Svg], columns: usize) -> Self {
        let columns = columns.clamp(1, plots.len().max(1));
        let [width, height] = [0, 1].map(|side| plots.iter().map(|plot| plot.size[side]).fold(1.0, f64::max));
        let body = html! {
            @for (index, plot) in plots.iter().enumerate() {
                @let (x, y) = (width * (index % columns) as f64, height * (index / columns) as f64);
                g transform={ "translate(" (x) " " (y) ")" } { (plot.markup()) }
            }
        };
        Self::new("", [width * columns as f64, height * plots.len().div_ceil(columns) as f64], &body)
    }

    pub(super) fn new(title: &str, size: [f64; 2], body: &Markup) -> Self {
        let [width, height] = size.map(f64::ceil);
        let markup = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
                font-family="system-ui, sans-serif" font-size="12" fill=(INK) {
                rect width=(width) height=(height) fill="#fff" {}
                text x="12" y="22" font-size="14" font-weight="600" { (shorten(title, (width / 7.5) as usize)) }
                (body)
            }
        };
        Self { markup: markup.into_string(), size: [width, height] }
    }

    pub(crate) fn markup(&self) -> PreEscaped<&str> {
        PreEscaped(&self.markup)
    }
}

impl fmt::Display for Svg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.markup)
    }
}

/// The colour of a class or a line.
pub(crate) fn colour(index: usize) -> String {
    // Past the palette, steps of the golden angle keep neighbouring hues apart.
    PALETTE.get(index).map_or_else(|| format!("hsl({},55%,50%)", index % 360 * 137 % 360), |&known| known.to_owned())
}

/// A length as it is written, to a tenth of a pixel.
pub(super) fn px(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}

/// At most `limit` characters of `text`, with spaces for those that XML forbids.
pub(super) fn shorten(text: &str, limit: usize) -> String {
    let allowed = |c: char| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c };
    let is_long = text.chars().nth(limit).is_some();
    text.chars().take(limit.saturating_sub(usize::from(is_long))).map(allowed).chain(is_long.then_some('…')).collect()
}

/// Room enough for a name in any usual font.
pub(super) fn name_width(name: &str) -> f64 {
    let width = |c: char| match c {
        '\u{2e80}'.. => 13.0,
        _ if c.is_uppercase() || matches!(c, 'm' | 'w') => 9.0,
        _ => 7.0,
    };
    name.chars().take(NAME_LENGTH).map(width).sum()
}

/// Names with their colours, in rows from `(left, top)`. Also gives the bottom of the last row.
pub(super) fn legend<'a>(
    entries: impl IntoIterator<Item = (&'a str, String)>,
    [left, right]: [f64; 2],
    top: f64,
) -> (Markup, f64) {
    let (mut x, mut y, mut entries) = (left, top, entries.into_iter());
    let mut place = |name: &str| {
        let width = name_width(name) + 28.0;
        if x > left && x + width > right {
            (x, y) = (left, y + LINE_HEIGHT);
        }
        x += width;
        (x - width, y)
    };
    let markup = html! {
        @for (name, colour) in entries.by_ref().take(LEGEND_ENTRIES) {
            @let (x, y) = place(name);
            rect x=(x) y=(y) width="11" height="11" rx="2" fill=(colour) {}
            text x=(x + 16.0) y=(y + 10.0) { (shorten(name, NAME_LENGTH)) }
        }
        @if let more @ 1.. = entries.count() {
            @let (x, y) = place("and 999 more");
            text x=(x) y=(y + 10.0) { "and " (more) " more" }
        }
    };
    (markup, y + LINE_HEIGHT + 4.0)
}

/// The entries of a legend of classes.
pub(super) fn class_colours(names: &[String]) -> impl Iterator<Item = (&str, String)> {
    names.iter().enumerate().map(|(class, name)| (name.as_str(), colour(class)))
}

/// The `d` attribute of a line through points.
pub(super) fn path(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let step = |(index, (x, y))| format!("{}{} {}", if index == 0 { 'M' } else { 'L' }, px(x), px(y));
    points.into_iter().enumerate().map(step).collect()
}
