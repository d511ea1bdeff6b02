use std::collections::HashSet;

use plotters::style::RGBColor;

use crate::canvas::{Canvas, Point};

/// Named points of a [`Chart`](crate::Chart). A series with an empty name is not in the legend.
#[derive(Clone, Debug)]
pub struct Series {
    pub(crate) name: String,
    pub(crate) points: Vec<(f64, f64)>,
    pub(crate) colour: Option<usize>,
    errors: Vec<f64>,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Line,
    Dashed,
    Points,
}

/// A point in pixels, and the two ends of its error.
pub(crate) type Mark = [Point; 3];

impl Series {
    /// A line through (x, y) pairs, in the order given.
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (name, points) = (name.into(), points.into_iter().collect());
        Self { name, points, colour: None, errors: Vec::new(), style: Style::Line }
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

    pub(crate) fn error(&self, index: usize) -> f64 {
        self.errors.get(index).filter(|error| error.is_finite()).map_or(0.0, |error| error.abs())
    }

    /// Draws the errors of a run of consecutive points.
    pub(crate) fn draw_errors(&self, canvas: &Canvas<'_>, run: &[Mark], colour: RGBColor) {
        if self.style == Style::Points || run.len() == 1 {
            for &[_, low, high] in distinct(run).filter(|[_, low, high]| low != high) {
                canvas.line(&[low, high], colour, 1.0);
            }
        } else if !self.errors.is_empty() {
            let (lower, upper) = (run.iter().map(|mark| mark[1]), run.iter().map(|mark| mark[2]));
            canvas.band(&lower.chain(upper.rev()).collect::<Vec<_>>(), colour);
        }
    }

    /// Draws a run of consecutive points.
    pub(crate) fn draw(&self, canvas: &Canvas<'_>, run: &[Mark], colour: RGBColor) {
        let points: Vec<_> = run.iter().map(|mark| mark[0]).collect();
        match self.style {
            Style::Line if run.len() > 1 => canvas.line(&points, colour, 1.75),
            Style::Dashed if run.len() > 1 => canvas.dashes(&points, colour, 1.75),
            _ => {
                let radius = if self.points.len() > 150 { 1.75 } else { 3.0 };
                distinct(run).for_each(|mark| canvas.dot(mark[0], radius, colour));
            }
        }
    }

    /// Draws the sample that stands beside the name in the legend.
    pub(crate) fn draw_key(&self, canvas: &Canvas<'_>, (x, y): Point, colour: RGBColor) {
        let offsets: &[f64] = if self.style == Style::Points { &[12.5] } else { &[0.0, 25.0] };
        let run: Vec<_> = offsets.iter().map(|offset| [(x + offset, y); 3]).collect();
        self.draw(canvas, &run, colour);
    }
}

/// The marks that do not fall on the same pixels as an earlier one.
fn distinct(run: &[Mark]) -> impl Iterator<Item = &Mark> {
    let mut seen = HashSet::new();
    run.iter().filter(move |mark| seen.insert(mark.map(|(x, y)| (x as i32, y as i32))))
}
