//! Shapes and text in pixels, drawn by plotters.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::axis::Axis;

const IN_MEMORY: &str = "writing to a string cannot fail";
/// plotters rounds to whole units, so a pixel is several of them.
const UNITS: f64 = 8.0;
/// The size of ordinary text.
pub(crate) const FONT: f64 = 12.0;
/// The height of a line of text.
pub(crate) const LINE: f64 = 17.0;
/// The width of a panel.
pub(crate) const WIDTH: f64 = 420.0;
/// The height of a panel, without its legend and notes.
pub(crate) const HEIGHT: f64 = 310.0;
pub(crate) const INK: RGBColor = RGBColor(34, 34, 34);
pub(crate) const GREY: RGBColor = RGBColor(105, 105, 105);

pub(crate) type Point = (f64, f64);

/// The rectangle in which a panel shows its data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(crate) left: f64,
    pub(crate) top: f64,
    pub(crate) width: f64,
    pub(crate) height: f64,
}

impl Frame {
    /// The frame of the panel at `corner`, with room for the ticks of `y` and `right` pixels free.
    pub(crate) fn new(corner: Point, y: &Axis, right: f64) -> Self {
        let left = 36.0 + widest_tick(y).max(22.0);
        let (width, height) = (WIDTH - left - right, HEIGHT - 78.0);
        Self { left: corner.0 + left, top: corner.1 + 34.0, width, height }
    }

    /// The point at these shares of the width and height, from the lower left corner.
    pub(crate) fn at(&self, x: f64, y: f64) -> Point {
        (self.left + x * self.width, self.top + (1.0 - y) * self.height)
    }
}

pub(crate) struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    /// Elements that plotters cannot write compactly. They go under all others.
    pub(crate) backdrop: String,
}

impl Canvas<'_> {
    /// The SVG document, of this size, that `draw` makes.
    pub(crate) fn document((width, height): Point, draw: impl FnOnce(&mut Canvas<'_>)) -> String {
        let (mut drawn, (across, down)) = (String::new(), units((width, height)));
        let backdrop = {
            let backend = SVGBackend::with_string(&mut drawn, (across as u32, down as u32));
            let mut canvas = Canvas { area: backend.into_drawing_area(), backdrop: String::new() };
            draw(&mut canvas);
            canvas.backdrop
        };
        let (_header, elements) = drawn.split_once('\n').unwrap_or_default();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {across} {down}\" stroke-linejoin=\"round\">\n\
             <g transform=\"scale({UNITS})\" shape-rendering=\"crispEdges\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#FFFFFF\"/>\n{backdrop}</g>\n{}",
            elements.replace(" opacity=\"1\"", "")
        )
    }

    pub(crate) fn line(&self, points: &[Point], colour: RGBColor, width: f64) {
        self.area.draw(&PathElement::new(path(points), stroke(colour, width))).expect(IN_MEMORY);
    }

    pub(crate) fn dashes(&self, points: &[Point], colour: RGBColor, width: f64) {
        let (dash, gap) = units((6.0, 3.5));
        self.area
            .draw(&DashedPathElement::new(path(points), dash, gap, stroke(colour, width)))
            .expect(IN_MEMORY);
    }

    pub(crate) fn band(&self, outline: &[Point], colour: RGBColor) {
        self.area.draw(&Polygon::new(path(outline), colour.mix(0.16))).expect(IN_MEMORY);
    }

    pub(crate) fn dot(&self, centre: Point, radius: f64, colour: RGBColor) {
        self.area
            .draw(&Circle::new(units(centre), (radius * UNITS) as i32, colour.filled()))
            .expect(IN_MEMORY);
    }

    pub(crate) fn text(&self, text: &str, at: Point, align: HPos, colour: RGBColor) {
        self.area.draw(&Text::new(text, units(at), style(FONT, align, &colour))).expect(IN_MEMORY);
    }

    /// A box around the frame.
    pub(crate) fn outline(&self, frame: Frame) {
        let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)];
        self.line(&corners.map(|(x, y)| frame.at(x, y)), INK, 0.75);
    }

    /// Ticks and their labels, below the frame and to its left.
    pub(crate) fn ticks(&self, frame: Frame, x: &Axis, y: &Axis) {
        let crowded = (widest_tick(x) + 4.0) * x.ticks.len() as f64 > frame.width;
        for (place, label) in x.ticks.iter().step_by(if crowded { 2 } else { 1 }) {
            let (x, y) = frame.at(*place, 0.0);
            self.line(&[(x, y), (x, y + 4.0)], INK, 0.75);
            self.text(label, (x, y + 14.0), HPos::Center, INK);
        }
        for (place, label) in &y.ticks {
            let (x, y) = frame.at(0.0, *place);
            self.line(&[(x, y), (x - 4.0, y)], INK, 0.75);
            self.text(label, (x - 7.0, y), HPos::Right, INK);
        }
    }

    /// The title and the names of the axes, for the panel at `corner`.
    pub(crate) fn captions(&self, corner: Point, frame: Frame, captions: &Captions) {
        let (middle, side) = (frame.at(0.5, 0.0), frame.at(0.0, 0.5));
        let room = 2.0 * (corner.0 + WIDTH - middle.0).min(middle.0 - corner.0) - 4.0;
        let caption = |text: &str, at: Point, size: f64, room: f64, turn: FontTransform| {
            let text = shorten(text, 1.3 * room * FONT / size);
            let size = size.min(FONT * room / text_width(&text).max(1.0));
            let style = style(size, HPos::Center, &INK).transform(turn);
            self.area.draw(&Text::new(text, units(at), style)).expect(IN_MEMORY);
        };
        caption(&captions.title, (middle.0, corner.1 + 19.0), 14.0, room, FontTransform::None);
        caption(&captions.x, (middle.0, middle.1 + 33.0), FONT, room, FontTransform::None);
        let (at, room) = ((corner.0 + 16.0, side.1), HEIGHT - 20.0);
        caption(&captions.y, at, FONT, room, FontTransform::Rotate270);
    }
}

/// A panel's title and the names of its axes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Captions {
    pub(crate) title: String,
    pub(crate) x: String,
    pub(crate) y: String,
}

/// A generous guess at the width of ordinary text, as no font is at hand to measure.
pub(crate) fn text_width(text: &str) -> f64 {
    let width = |sign: char| match sign {
        'i' | 'j' | 'l' | 'f' | 'r' | 't' | ' ' | '.' | ',' | ':' | '(' | ')' => 0.36,
        'm' | 'w' | 'M' | 'W' | '\u{2E80}'.. => 1.0,
        'A'..='Z' | '=' | '+' | '−' | '×' => 0.76,
        _ => 0.63,
    };
    FONT * text.chars().map(width).sum::<f64>()
}

pub(crate) fn widest_tick(axis: &Axis) -> f64 {
    axis.ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max)
}

/// The text without the characters that XML forbids, cut to about `room` pixels.
pub(crate) fn shorten(text: &str, room: f64) -> String {
    let mut short = String::new();
    for sign in text.chars() {
        if text_width(&short) > room - FONT {
            return short + "…";
        }
        let forbidden = sign.is_control() || matches!(sign, '\u{FFFE}' | '\u{FFFF}');
        short.push(if forbidden { ' ' } else { sign });
    }
    short
}

fn style(size: f64, align: HPos, colour: &RGBColor) -> TextStyle<'_> {
    // plotters' font size is the height of a line, 1.24 em.
    let font = ("Helvetica, Arial, sans-serif", (size * UNITS).round() * 1.24).into_font();
    font.color(colour).pos(Pos::new(align, VPos::Center))
}

fn stroke(colour: RGBColor, width: f64) -> ShapeStyle {
    colour.stroke_width((width * UNITS) as u32)
}

fn units((x, y): Point) -> (i32, i32) {
    ((x * UNITS).round() as i32, (y * UNITS).round() as i32)
}

fn path(points: &[Point]) -> Vec<(i32, i32)> {
    let mut path: Vec<_> = points.iter().copied().map(units).collect();
    path.dedup();
    path
}
