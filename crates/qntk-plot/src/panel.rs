//! What charts and heat maps share: a title, two axes drawn by plotters, and notes below.

use plotters::prelude::*;

use crate::axis::Axis;
use crate::canvas::{Area, IN_MEMORY, part, stroke, units};
use crate::text::{self, FONT, GREY, INK, LINE};

pub(crate) const WIDTH: f64 = 420.0;
/// The height of a panel, without its legend and notes.
pub(crate) const HEIGHT: f64 = 310.0;
/// The room above the axes, for the title.
pub(crate) const TOP: f64 = 34.0;
/// The room below them, for the ticks and the name of the axis.
const BOTTOM: f64 = 40.0;
/// The room left free at the panel's edges.
const EDGE: f64 = 6.0;
/// The height of the rectangle that shows the data.
pub(crate) const DATA_HEIGHT: f64 = HEIGHT - TOP - BOTTOM - EDGE;
/// Where legends and notes start, from the panel's left edge.
pub(crate) const INDENT: f64 = 58.0;
/// The length of a tick. plotters leaves as much again between it and its label.
pub(crate) const TICK: f64 = 4.0;
const TITLE_FONT: f64 = 14.0;
/// The width of axes, ticks and grid lines.
const HAIRLINE: f64 = 0.75;
const GRID: RGBColor = RGBColor(232, 232, 232);

/// Two axes, ready for data at places from 0 to 1.
pub(crate) type Axes<'a, 'svg> = ChartContext<'a, SVGBackend<'svg>, Cartesian2d<Axis, Axis>>;

/// A panel's title and the names of its axes.
pub(crate) struct Captions<'a> {
    pub(crate) title: &'a str,
    pub(crate) x: &'a str,
    pub(crate) y: &'a str,
}

/// The room to the left of the data, for the name and the ticks of `y`.
pub(crate) fn left_of(y: &Axis) -> f64 {
    // Short labels get the room of three digits, so that most panels line up.
    EDGE + LINE + y.widest_label().max(text::text_width("000")) + 3.0 * TICK
}

/// Draws the captions and the axes of a panel whose data are `width` wide.
pub(crate) fn draw_axes<'a, 'svg: 'a>(
    panel: &Area<'svg>,
    captions: Captions<'_>,
    (x, y): (Axis, Axis),
    width: f64,
    grid: bool,
) -> Axes<'a, 'svg> {
    let left = left_of(&y);
    let middle = left + width / 2.0;
    let room = 2.0 * middle.min(WIDTH - middle) - EDGE;
    let (title, size) = text::fitted(captions.title, TITLE_FONT, room);
    let heading = part(panel, (middle - room / 2.0, 2.0 * EDGE), (room, TOP));
    heading.titled(&title, text::style(size, INK)).expect(IN_MEMORY);

    let body = part(panel, (EDGE, TOP), (left - EDGE + width, DATA_HEIGHT + BOTTOM));
    let mut axes = ChartBuilder::on(&body)
        .x_label_area_size(units(BOTTOM))
        .y_label_area_size(units(left - EDGE))
        .build_cartesian_2d(x.thinned_to(width), y)
        .expect(IN_MEMORY);
    let (x_name, x_size) = text::fitted(captions.x, FONT, room);
    let (y_name, y_size) = text::fitted(captions.y, FONT, DATA_HEIGHT + TOP);
    let names = text::style(x_size.min(y_size), INK);
    draw_mesh(&mut axes, grid, |mesh| {
        mesh.x_desc(x_name).y_desc(y_name).axis_desc_style(names);
    });
    axes
}

/// Draws the ticks with their labels, and a box around the data.
pub(crate) fn draw_mesh<'a, 'svg: 'a>(
    axes: &mut Axes<'a, 'svg>,
    grid: bool,
    configure: impl FnOnce(&mut plotters::chart::MeshStyle<'a, '_, Axis, Axis, SVGBackend<'svg>>),
) {
    let mut mesh = axes.configure_mesh();
    mesh.axis_style(stroke(INK, HAIRLINE))
        .bold_line_style(stroke(GRID, HAIRLINE))
        .light_line_style(TRANSPARENT)
        .label_style(text::style(FONT, INK))
        .set_all_tick_mark_size(units(TICK));
    if !grid {
        mesh.disable_mesh();
    }
    configure(&mut mesh);
    mesh.draw().expect(IN_MEMORY);
    // A path, since plotters writes a rectangle without its stroke width.
    let outline = PathElement::new(
        [(0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 0.0)],
        stroke(INK, HAIRLINE),
    );
    axes.plotting_area().draw(&outline).expect(IN_MEMORY);
}

/// Writes grey lines of text, from this upper left corner down.
pub(crate) fn draw_notes(area: &Area<'_>, (left, top): (f64, f64), notes: &[String]) {
    for (line, note) in notes.iter().enumerate() {
        let at = (units(left), units(top + line as f64 * LINE + (LINE - FONT) / 2.0));
        area.draw_text(note, &text::style(FONT, GREY), at).expect(IN_MEMORY);
    }
}
