use std::collections::BTreeMap;
use std::ops::Range;

use plotters::prelude::{ChartBuilder, Text, WHITE};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::axis::{Axis, LABEL_GAP};
use crate::canvas::{Area, IN_MEMORY, part, units};
use crate::panel::{self, Axes, Captions, DATA_HEIGHT, HEIGHT, INDENT, TICK, TOP, WIDTH};
use crate::text::{self, FONT, INK, LINE, shorten, text_width};

/// About one cell for each pixel.
const MOST_CELLS: usize = 200;
/// The width of the colour bar, and of the gap before it.
const BAR: f64 = 14.0;
/// A value below this share of the largest is rounding, and its sign does not count.
const ROUNDING: f64 = 1e-9;
/// Odd, so that zero has a shade of its own on the diverging scale.
const SHADES: usize = 101;

/// The room for a name, in pixels.
const NAME_WIDTH: f64 = 100.0;
/// On a colour whose channels add up to less than this, a number is white.
const DARK: u32 = 390;

type Rgb = [u8; 3];
/// Five stops of viridis, and of ColorBrewer's RdBu from blue to red.
const SEQUENTIAL: [Rgb; 5] =
    [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const DIVERGING: [Rgb; 5] =
    [[33, 102, 172], [146, 197, 222], [247, 247, 247], [244, 165, 130], [178, 24, 43]];
const MISSING: Rgb = [150, 150, 150];

/// A panel that shows a matrix, row 0 on top, with a colour bar.
///
/// If the values have both signs, the colours diverge from white at zero. Past 200 rows or
/// columns, a cell shows the mean of a block. A cell with a value that is not finite is grey.
#[derive(Clone, Debug, Default, derive_setters::Setters)]
#[setters(generate = false)]
pub struct HeatMap {
    title: String,
    /// Says what the columns are.
    #[setters(generate, into)]
    x_label: String,
    /// Says what the rows are.
    #[setters(generate, into)]
    y_label: String,
    rows: usize,
    columns: usize,
    cells: Vec<Vec<f64>>,
    row_names: Vec<String>,
    column_names: Vec<String>,
    shows_counts: bool,
}

impl HeatMap {
    /// The most rows or columns that have room for a name or a number each.
    pub const MOST_NAMED: usize = 20;

    /// A map of `value(row, column)`, which is called once for each entry.
    pub fn new(
        title: impl Into<String>,
        rows: usize,
        columns: usize,
        value: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let mean = |rows: Range<usize>, columns: Range<usize>| {
            let count = rows.len() as f64 * columns.len() as f64;
            let entries = rows.flat_map(|row| columns.clone().map(move |column| (row, column)));
            entries.map(|(row, column)| value(row, column) / count).sum()
        };
        let cells = blocks(if columns == 0 { 0 } else { rows })
            .map(|rows| blocks(columns).map(|columns| mean(rows.clone(), columns)).collect())
            .collect();
        Self { title: title.into(), rows, columns, cells, ..Self::default() }
    }

    /// Names the rows, if there are at most 20.
    #[must_use]
    pub fn row_names(self, names: &[String]) -> Self {
        Self { row_names: short_names(names, self.rows), ..self }
    }

    /// Names the columns, if there are at most 20. Where the names do not fit side by side, the
    /// columns are numbered, and a note gives their names.
    #[must_use]
    pub fn column_names(self, names: &[String]) -> Self {
        Self { column_names: short_names(names, self.columns), ..self }
    }

    /// Writes each value in its cell as a whole number, if there are at most 20 rows and columns.
    #[must_use]
    pub fn with_counts(self) -> Self {
        Self { shows_counts: self.rows.max(self.columns) <= Self::MOST_NAMED, ..self }
    }

    pub(crate) fn height(&self) -> f64 {
        HEIGHT + LINE * self.notes().len() as f64
    }

    /// Draws the axes, and adds the cells to `backdrop`.
    pub(crate) fn draw(&self, area: &Area<'_>, backdrop: &mut String) {
        let (scale, stops) = self.colour_scale();
        let y = self.row_axis();
        let (left, labels, width) = (panel::left_of(&y), bar_labels(&scale), self.data_width());
        let x =
            cell_axis(self.columns, if self.column_names_fit() { &self.column_names } else { &[] });

        let colour =
            |value: f64| if value.is_finite() { shade(stops, scale.place(value)) } else { MISSING };
        let cells = self.cells.iter().map(|row| row.iter().copied().map(colour).collect());
        let captions = Captions { title: &self.title, x: &self.x_label, y: &self.y_label };
        let axes = panel::draw_axes(area, captions, (x, y), width, false);
        *backdrop += &raster(&axes, &Vec::from_iter(cells));

        if self.shows_counts {
            self.draw_counts(&axes, width, colour);
        }

        let beside = part(area, (left + width + BAR, TOP), (BAR + labels, DATA_HEIGHT));
        let mut bar = ChartBuilder::on(&beside)
            .right_y_label_area_size(units(labels))
            .build_cartesian_2d(cell_axis(1, &[]), scale)
            .expect(IN_MEMORY);
        panel::draw_mesh(&mut bar, false, |_| ());
        let shades =
            (0..SHADES).rev().map(|at| vec![shade(stops, at as f64 / (SHADES - 1) as f64)]);
        *backdrop += &raster(&bar, &Vec::from_iter(shades));
        panel::draw_notes(area, (INDENT, HEIGHT), &self.notes());
    }

    fn row_axis(&self) -> Axis {
        cell_axis(self.rows, &self.row_names).with_ticks_reversed()
    }

    fn data_width(&self) -> f64 {
        let beside =
            panel::left_of(&self.row_axis()) + 2.0 * BAR + bar_labels(&self.colour_scale().0);
        if self.rows == self.columns { (WIDTH - beside).min(DATA_HEIGHT) } else { WIDTH - beside }
    }

    fn column_names_fit(&self) -> bool {
        let widest = self.column_names.iter().map(|name| text_width(name)).reduce(f64::max);
        widest.is_some_and(|widest| (widest + LABEL_GAP) * self.columns as f64 <= self.data_width())
    }

    fn draw_counts(&self, axes: &Axes<'_, '_>, width: f64, colour: impl Fn(f64) -> Rgb) {
        let (rows, columns) = (self.rows as f64, self.columns as f64);
        let written = |value: f64| format!("{value:.0}");
        let widest = self
            .cells
            .iter()
            .flatten()
            .map(|&value| text_width(&written(value)))
            .fold(1.0, f64::max);
        let size = FONT.min(FONT * width / columns / widest).min(DATA_HEIGHT / rows);
        for (row, values) in self.cells.iter().enumerate() {
            for (column, &value) in values.iter().enumerate() {
                let is_dark = colour(value).into_iter().map(u32::from).sum::<u32>() < DARK;
                let style = text::style(size, if is_dark { WHITE } else { INK });
                let at = ((column as f64 + 0.5) / columns, 1.0 - (row as f64 + 0.5) / rows);
                let count =
                    Text::new(written(value), at, style.pos(Pos::new(HPos::Center, VPos::Center)));
                axes.plotting_area().draw(&count).expect(IN_MEMORY);
            }
        }
    }

    fn colour_scale(&self) -> (Axis, &'static [Rgb; 5]) {
        let values = || self.cells.iter().flatten().copied().filter(|value| value.is_finite());
        let low = values().reduce(f64::min).unwrap_or(0.0);
        let high = values().reduce(f64::max).unwrap_or(1.0);
        let size = high.max(-low);
        if high.min(-low) > ROUNDING * size {
            (Axis::between(-size, size, false), &DIVERGING)
        } else {
            (Axis::between(low, high, self.shows_counts), &SEQUENTIAL)
        }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.cells.is_empty() && self.rows.max(self.columns) > MOST_CELLS {
            notes
                .push(format!("Means over blocks of the {} × {} entries", self.rows, self.columns));
        }
        if self.cells.iter().flatten().any(|value| !value.is_finite()) {
            notes.push("Grey: not finite".into());
        }
        if !self.column_names.is_empty() && !self.column_names_fit() {
            let key = match self.column_names == self.row_names {
                true => "in the order of the rows".into(),
                false => self.column_names.join(", "),
            };
            notes.extend(text::wrap(&format!("Columns, from 0: {key}"), WIDTH - INDENT));
        }
        notes
    }
}

/// An axis of so many cells, which are numbered unless they have `names`.
fn cell_axis(count: usize, names: &[String]) -> Axis {
    match names {
        [] => Axis::between(-0.5, count.max(1) as f64 - 0.5, true),
        _ => Axis::named(names),
    }
}

/// The room for the labels of the colour bar.
fn bar_labels(scale: &Axis) -> f64 {
    scale.widest_label() + 3.0 * TICK
}

/// No names, unless there is one for each of a few cells.
fn short_names(names: &[String], cells: usize) -> Vec<String> {
    let fit = names.len() == cells && cells <= HeatMap::MOST_NAMED;
    names.iter().filter(|_| fit).map(|name| shorten(name, NAME_WIDTH)).collect()
}

/// Cuts `0..count` into at most [`MOST_CELLS`] blocks of nearly equal size.
fn blocks(count: usize) -> impl Iterator<Item = Range<usize>> {
    let cells = count.min(MOST_CELLS);
    let edge = move |cell: usize| (cell as u128 * count as u128 / cells as u128) as usize;
    (0..cells).map(move |cell| edge(cell)..edge(cell + 1))
}

fn shade(stops: &[Rgb; 5], place: f64) -> Rgb {
    let steps = (SHADES - 1) as f64;
    let stretches = stops.len() - 1;
    let along = (place * steps).round() / steps * stretches as f64;
    let stop = (along as usize).min(stretches - 1);
    std::array::from_fn(|channel| {
        let (from, to) = (f64::from(stops[stop][channel]), f64::from(stops[stop + 1][channel]));
        (from + (to - from) * (along - stop as f64)).round() as u8
    })
}

/// Fills the axes with cells, as one path for each colour. plotters would write a rectangle for each
/// cell, in a file ten times the size.
fn raster(axes: &Axes<'_, '_>, cells: &[Vec<Rgb>]) -> String {
    let Some(first) = cells.first() else { return String::new() };
    let mut paths = BTreeMap::<Rgb, String>::new();
    for (row, colours) in cells.iter().enumerate() {
        let mut column = 0;
        for run in colours.chunk_by(|a, b| a == b) {
            *paths.entry(run[0]).or_default() += &format!("M{column} {row}h{}", run.len());
            column += run.len();
        }
    }
    let (xs, ys) = axes.plotting_area().get_pixel_range();
    let (across, down) =
        (xs.len() as f64 / first.len() as f64, ys.len() as f64 / cells.len() as f64);
    // A row is a stroke along its middle.
    let (left, top) = (xs.start, f64::from(ys.start) + down / 2.0);
    let mut group = format!(
        "<g transform=\"matrix({across:.4} 0 0 {down:.4} {left} {top:.2})\" shape-rendering=\"crispEdges\">\n"
    );
    for ([red, green, blue], path) in paths {
        group += &format!("<path stroke=\"#{red:02X}{green:02X}{blue:02X}\" d=\"{path}\"/>\n");
    }
    group + "</g>\n"
}
