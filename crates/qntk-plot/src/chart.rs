use plotters::prelude::*;

use crate::Series;
use crate::axis::Axis;
use crate::canvas::{Area, IN_MEMORY, Point, part, units};
use crate::panel::{self, Captions, HEIGHT, INDENT, WIDTH};
use crate::series::{KEY, Mark};
use crate::text::{self, FONT, INK, LINE, shorten, text_width};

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
/// The room to the right of the data, for half the label of the last tick.
const RIGHT: f64 = 20.0;
/// The gap after a sample in the legend, and after a name.
const GAP: f64 = 8.0;

/// A panel of [`Series`] on two axes, which fit the data. The legend stands below the axes.
///
/// A point that is not finite, or not positive on a log axis, breaks its line and is counted in
/// a note.
#[derive(Clone, Debug, Default, derive_setters::Setters)]
#[setters(generate = false)]
pub struct Chart {
    title: String,
    /// Names the horizontal axis.
    #[setters(generate, into)]
    x_label: String,
    /// Names the vertical axis.
    #[setters(generate, into)]
    y_label: String,
    /// Makes the horizontal axis logarithmic.
    #[setters(generate, bool)]
    log_x: bool,
    /// Makes the vertical axis logarithmic.
    #[setters(generate, bool)]
    log_y: bool,
    /// Puts the ticks of a linear horizontal axis only at whole numbers.
    #[setters(generate, bool)]
    whole_x: bool,
    x_names: Vec<String>,
    y_marks: Vec<f64>,
    series: Vec<Series>,
}

/// The named series, in columns as wide as the longest name.
struct Legend {
    /// Each series' index and name.
    entries: Vec<(usize, String)>,
    rows: usize,
    column_width: f64,
}

impl Chart {
    /// An empty chart with linear axes.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Makes the horizontal axis one of categories, which stand at x = 0, 1, 2, ….
    #[must_use]
    pub fn x_names(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let x_names = names.into_iter().map(|name| shorten(name.as_ref(), WIDTH / 4.0)).collect();
        Self { x_names, ..self }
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
        let lines = self.legend().rows + usize::from(self.note().is_some());
        HEIGHT + LINE * lines as f64
    }

    pub(crate) fn draw(&self, area: &Area<'_>) {
        let (x, y) = self.axes();
        let place = |across, up| (x.place(across), y.place(up));
        let runs = Vec::from_iter(self.series.iter().map(|series| self.runs(series, place)));
        let width = WIDTH - panel::left_of(&y) - RIGHT;
        let captions = Captions { title: &self.title, x: &self.x_label, y: &self.y_label };
        let mut axes = panel::draw_axes(area, captions, (x, y), width, true);
        for layer in [Series::draw_errors, Series::draw] {
            for (index, series) in self.series.iter().enumerate() {
                for run in &runs[index] {
                    layer(series, &mut axes, run, self.colour(index));
                }
            }
        }
        self.draw_legend(area);
        panel::draw_notes(area, (INDENT, self.height() - LINE), self.note().as_slice());
    }

    /// plotters puts a legend in one column inside a chart, where it would hide data. So each
    /// column is the legend of an empty chart below the axes.
    fn draw_legend(&self, area: &Area<'_>) {
        let Legend { entries, rows, column_width } = self.legend();
        for (column, entries) in entries.chunks(rows.max(1)).enumerate() {
            let corner = (INDENT + column as f64 * column_width, HEIGHT);
            let area = part(area, corner, (column_width, LINE * rows as f64));
            let mut empty =
                ChartBuilder::on(&area).build_cartesian_2d(0..1, 0..1).expect(IN_MEMORY);
            for (index, name) in entries {
                let (series, colour) = (&self.series[*index], self.colour(*index));
                let entry = empty.draw_series(None::<Pixel<(i32, i32)>>).expect(IN_MEMORY);
                entry.label(name).legend(move |at| series.key(at, colour));
            }
            empty
                .configure_series_labels()
                .position(SeriesLabelPosition::UpperLeft)
                .margin(0)
                .legend_area_size(units(KEY + GAP))
                .label_font(text::style(FONT, INK))
                .draw()
                .expect(IN_MEMORY);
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
        let x = match self.x_names.is_empty() {
            true if self.whole_x && !self.log_x => Axis::counting(&xs),
            true => Axis::around(&xs, self.log_x),
            false => Axis::named(&self.x_names),
        };
        (x, Axis::around(&ys, self.log_y))
    }

    /// The stretches of a series between the points that cannot be shown.
    fn runs(&self, series: &Series, place: impl Fn(f64, f64) -> Point) -> Vec<Vec<Mark>> {
        let points: Vec<_> = series.points.iter().copied().enumerate().collect();
        let mark = |&(index, (x, y)): &(usize, (f64, f64))| {
            let error = series.error(index);
            Mark { centre: place(x, y), low: place(x, y - error), high: place(x, y + error) }
        };
        let runs = points.split(|&(_, point)| !self.shows(point));
        runs.filter(|run| !run.is_empty()).map(|run| run.iter().map(mark).collect()).collect()
    }

    fn legend(&self) -> Legend {
        let (room, beside_name) = (WIDTH - INDENT, KEY + 2.0 * GAP);
        let entries: Vec<_> = (self.series.iter().enumerate())
            .map(|(index, series)| (index, shorten(&series.name, room - beside_name)))
            .filter(|(_, name)| !name.is_empty())
            .collect();
        let widest = entries.iter().map(|(_, name)| text_width(name)).fold(0.0, f64::max);
        let column_width = widest + beside_name;
        let columns = ((room / column_width) as usize).max(1);
        Legend { rows: entries.len().div_ceil(columns), entries, column_width }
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
