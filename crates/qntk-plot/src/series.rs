use std::collections::HashSet;

use plotters::element::DashedPathElement;
use plotters::prelude::*;

use crate::canvas::{IN_MEMORY, Point, UNITS, stroke, units};
use crate::panel::Axes;
use crate::text::{self, FONT};

const LINE_WIDTH: f64 = 1.75;
const BAR_WIDTH: f64 = 1.0;
const DASH: f64 = 6.0;
const DASH_GAP: f64 = 3.5;
/// Pale enough for the lines of other series to show through a band.
const BAND_OPACITY: f64 = 0.16;
const RADIUS: f64 = 3.0;
/// Past so many points, dots are smaller so that they overlap less.
const CROWD: usize = 150;
const CROWDED_RADIUS: f64 = 1.75;
/// The length of the sample in a legend.
pub(crate) const KEY: f64 = 25.0;

/// Named points of a [`Chart`](crate::Chart). A series with an empty name is not in the legend.
#[derive(Clone, Debug)]
pub struct Series {
    pub(crate) name: String,
    pub(crate) points: Vec<(f64, f64)>,
    pub(crate) colour: Option<usize>,
    errors: Vec<f64>,
    tag: Option<String>,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Line,
    Dashed,
    Points,
}

/// A point and the two ends of its error, as places on the axes.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub(crate) centre: Point,
    pub(crate) low: Point,
    pub(crate) high: Point,
}

impl Series {
    /// A line through (x, y) pairs, in the order given.
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (name, points) = (name.into(), points.into_iter().collect());
        Self { name, points, colour: None, errors: Vec::new(), tag: None, style: Style::Line }
    }

    /// A dashed line through (x, y) pairs, in the order given.
    pub fn dashed(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { style: Style::Dashed, ..Self::line(name, points) }
    }

    /// A dot at each (x, y) pair.
    pub fn points(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { style: Style::Points, ..Self::line(name, points) }
    }

    /// Shows y ± error for each point: a band along a line, or bars on dots.
    /// A point whose error is missing or not finite has none.
    #[must_use]
    pub fn errors(self, errors: impl IntoIterator<Item = f64>) -> Self {
        Self { errors: errors.into_iter().take(self.points.len()).collect(), ..self }
    }

    /// Takes this colour of the palette, so that related series can share one. The default is the
    /// series' place in its chart. The palette repeats after eight colours.
    #[must_use]
    pub fn colour(self, index: usize) -> Self {
        Self { colour: Some(index), ..self }
    }

    /// Writes a short text, such as a number, beside the last point.
    #[must_use]
    pub fn tag(self, text: impl AsRef<str>) -> Self {
        Self { tag: Some(text::shorten(text.as_ref(), KEY + FONT)), ..self }
    }

    pub(crate) fn error(&self, index: usize) -> f64 {
        self.errors.get(index).filter(|error| error.is_finite()).map_or(0.0, |error| error.abs())
    }

    /// Draws the errors of a run of consecutive points.
    pub(crate) fn draw_errors(&self, axes: &mut Axes<'_, '_>, run: &[Mark], colour: RGBColor) {
        if self.style == Style::Points || run.len() == 1 {
            let marks = distinct(axes, run).into_iter().filter(|mark| mark.low != mark.high);
            let bar =
                |mark: Mark| PathElement::new([mark.low, mark.high], stroke(colour, BAR_WIDTH));
            axes.draw_series(marks.map(bar)).expect(IN_MEMORY);
        } else if !self.errors.is_empty() {
            let (lower, upper) =
                (run.iter().map(|mark| mark.low), run.iter().map(|mark| mark.high));
            let band = Polygon::new(path(axes, lower.chain(upper.rev())), colour.mix(BAND_OPACITY));
            axes.draw_series([band]).expect(IN_MEMORY);
        }
    }

    /// Draws a run of consecutive points.
    pub(crate) fn draw(&self, axes: &mut Axes<'_, '_>, run: &[Mark], colour: RGBColor) {
        let points = path(axes, run.iter().map(|mark| mark.centre));
        let pen = stroke(colour, LINE_WIDTH);
        match self.style {
            Style::Line if run.len() > 1 => axes.draw_series(LineSeries::new(points, pen)),
            Style::Dashed if run.len() > 1 => {
                axes.draw_series(DashedLineSeries::new(points, units(DASH), units(DASH_GAP), pen))
            }
            _ => {
                let dot = |mark: Mark| Circle::new(mark.centre, self.radius(), colour.filled());
                axes.draw_series(distinct(axes, run).into_iter().map(dot))
            }
        }
        .expect(IN_MEMORY);
        if let Some((tag, last)) = self.tag.as_ref().zip(run.last()) {
            let beside = (units(RADIUS + BAR_WIDTH), -units(FONT));
            let text = Text::new(tag.clone(), beside, text::style(FONT, colour));
            axes.draw_series([EmptyElement::at(last.centre) + text]).expect(IN_MEMORY);
        }
    }

    /// The sample that stands beside the name in the legend, from its left end.
    pub(crate) fn key<'svg>(
        &self,
        (x, y): (i32, i32),
        colour: RGBColor,
    ) -> DynElement<'static, SVGBackend<'svg>, (i32, i32)> {
        let (ends, pen) = ([(x, y), (x + units(KEY), y)], stroke(colour, LINE_WIDTH));
        match self.style {
            Style::Line => PathElement::new(ends, pen).into_dyn(),
            Style::Dashed => {
                DashedPathElement::new(ends, units(DASH), units(DASH_GAP), pen).into_dyn()
            }
            Style::Points => {
                Circle::new((x + units(KEY / 2.0), y), self.radius(), colour.filled()).into_dyn()
            }
        }
    }

    fn radius(&self) -> i32 {
        units(if self.points.len() > CROWD { CROWDED_RADIUS } else { RADIUS })
    }
}

/// The points, without those that the drawing would put on the one before.
fn path(axes: &Axes<'_, '_>, points: impl Iterator<Item = Point>) -> Vec<Point> {
    let mut path = Vec::from_iter(points);
    path.dedup_by_key(|point| axes.backend_coord(point));
    path
}

/// The marks that do not fall on the same pixels as an earlier one.
fn distinct(axes: &Axes<'_, '_>, run: &[Mark]) -> Vec<Mark> {
    let pixel = |point| {
        let (x, y) = axes.backend_coord(&point);
        (x / UNITS as i32, y / UNITS as i32)
    };
    let mut seen = HashSet::new();
    let is_new = |mark: &Mark| seen.insert([mark.centre, mark.low, mark.high].map(pixel));
    run.iter().copied().filter(is_new).collect()
}
