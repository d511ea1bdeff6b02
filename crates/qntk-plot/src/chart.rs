use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use crate::Series;
use crate::axis::Axis;
use crate::canvas::{
    Canvas, Captions, Frame, GREY, HEIGHT, INK, LINE, Point, WIDTH, shorten, text_width,
};
use crate::series::Mark;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, with brown for yellow.
const PALETTE: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(140, 86, 75),
    RGBColor(60, 60, 60),
];
const GRID: RGBColor = RGBColor(232, 232, 232);
/// Where the legend starts, from the panel's left edge.
const INDENT: f64 = 58.0;
/// The width of a sample in the legend.
const KEY: f64 = 31.0;

/// A panel of [`Series`] on two axes, which fit the data. The legend stands below the axes.
///
/// A point that is not finite, or not positive on a log axis, breaks its line and is counted in
/// a note.
#[derive(Clone, Debug)]
pub struct Chart {
    captions: Captions,
    log_x: bool,
    log_y: bool,
    y_marks: Vec<f64>,
    series: Vec<Series>,
}

impl Chart {
    /// An empty chart with linear axes.
    pub fn new(title: impl Into<String>) -> Self {
        let captions = Captions { title: title.into(), ..Captions::default() };
        Self { captions, log_x: false, log_y: false, y_marks: Vec::new(), series: Vec::new() }
    }

    /// Names the horizontal axis.
    #[must_use]
    pub fn x_label(mut self, label: impl Into<String>) -> Self {
        self.captions.x = label.into();
        self
    }

    /// Names the vertical axis.
    #[must_use]
    pub fn y_label(mut self, label: impl Into<String>) -> Self {
        self.captions.y = label.into();
        self
    }

    /// Makes the horizontal axis logarithmic.
    #[must_use]
    pub fn log_x(self) -> Self {
        Self { log_x: true, ..self }
    }

    /// Makes the vertical axis logarithmic.
    #[must_use]
    pub fn log_y(self) -> Self {
        Self { log_y: true, ..self }
    }

    /// Extends the vertical axis to hold this value too, such as 0.
    #[must_use]
    pub fn include_y(mut self, value: f64) -> Self {
        self.y_marks.push(value);
        self
    }

    /// Adds a series, drawn over the earlier ones.
    #[must_use]
    pub fn series(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    pub(crate) fn height(&self) -> f64 {
        let legend = self.legend().last().map_or(0.0, |(_, _, (_, down))| down + LINE);
        HEIGHT + legend + if self.note().is_some() { LINE } else { 0.0 }
    }

    pub(crate) fn draw(&self, canvas: &Canvas<'_>, corner: Point) {
        let (x, y) = self.axes();
        let frame = Frame::new(corner, &y, 20.0);
        for &(place, _) in &x.ticks {
            canvas.line(&[frame.at(place, 0.0), frame.at(place, 1.0)], GRID, 0.75);
        }
        for &(place, _) in &y.ticks {
            canvas.line(&[frame.at(0.0, place), frame.at(1.0, place)], GRID, 0.75);
        }
        let pixel = |across, up| frame.at(x.place(across), y.place(up));
        for layer in [Series::draw_errors, Series::draw] {
            for (index, series) in self.series.iter().enumerate() {
                for run in self.runs(series, pixel) {
                    layer(series, canvas, &run, self.colour(index));
                }
            }
        }
        canvas.outline(frame);
        canvas.ticks(frame, &x, &y);
        canvas.captions(corner, frame, &self.captions);

        for (index, name, (across, down)) in self.legend() {
            let (x, y) = (corner.0 + across, corner.1 + HEIGHT + down + LINE / 2.0);
            self.series[index].draw_key(canvas, (x, y), self.colour(index));
            canvas.text(&name, (x + KEY, y), HPos::Left, INK);
        }
        if let Some(note) = self.note() {
            let at = (corner.0 + INDENT, corner.1 + self.height() - LINE / 2.0);
            canvas.text(&note, at, HPos::Left, GREY);
        }
    }

    fn colour(&self, index: usize) -> RGBColor {
        PALETTE[self.series[index].colour.unwrap_or(index) % PALETTE.len()]
    }

    fn shows(&self, (x, y): (f64, f64)) -> bool {
        fits(x, self.log_x) && fits(y, self.log_y)
    }

    fn axes(&self) -> (Axis, Axis) {
        let (mut xs, mut ys) = (Vec::new(), self.y_marks.clone());
        for series in &self.series {
            for (index, &(x, y)) in series.points.iter().enumerate() {
                if self.shows((x, y)) {
                    xs.push(x);
                    ys.extend([y, y - series.error(index), y + series.error(index)]);
                }
            }
        }
        ys.retain(|&y| fits(y, self.log_y));
        (Axis::around(&xs, self.log_x), Axis::around(&ys, self.log_y))
    }

    /// The stretches of a series between the points that cannot be shown.
    fn runs(&self, series: &Series, pixel: impl Fn(f64, f64) -> Point) -> Vec<Vec<Mark>> {
        let points: Vec<_> = series.points.iter().copied().enumerate().collect();
        let mark = |&(index, (x, y)): &(usize, (f64, f64))| {
            [y, y - series.error(index), y + series.error(index)].map(|y| pixel(x, y))
        };
        let runs = points.split(|&(_, point)| !self.shows(point));
        runs.filter(|run| !run.is_empty()).map(|run| run.iter().map(mark).collect()).collect()
    }

    /// Each named series' index, name and place, in columns as wide as the longest name.
    fn legend(&self) -> Vec<(usize, String, Point)> {
        let room = WIDTH - INDENT;
        let names: Vec<_> = (self.series.iter().enumerate())
            .map(|(index, series)| (index, shorten(&series.name, room - KEY - 12.0)))
            .filter(|(_, name)| !name.is_empty())
            .collect();
        let step = names.iter().map(|(_, name)| text_width(name)).fold(0.0, f64::max) + KEY + 10.0;
        let columns = ((room / step) as usize).max(1);
        let columns = if columns == 3 && names.len() % 3 != 0 { 2 } else { columns };
        let place =
            |at: usize| (INDENT + (at % columns) as f64 * step, (at / columns) as f64 * LINE);
        names.into_iter().enumerate().map(|(at, (index, name))| (index, name, place(at))).collect()
    }

    fn note(&self) -> Option<String> {
        let points = self.series.iter().flat_map(|series| &series.points);
        let lost: Vec<_> = points.filter(|&&point| !self.shows(point)).collect();
        let finite = lost.iter().filter(|(x, y)| x.is_finite() && y.is_finite()).count();
        let cause = match finite {
            0 => "not finite",
            _ if finite == lost.len() => "not above 0",
            _ => "not finite or not above 0",
        };
        let noun = if lost.len() == 1 { "point" } else { "points" };
        (!lost.is_empty()).then(|| format!("{} {noun} left out: {cause}", lost.len()))
    }
}

fn fits(value: f64, log: bool) -> bool {
    value.is_finite() && (value > 0.0 || !log)
}
