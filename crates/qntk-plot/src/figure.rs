use plotters::style::text_anchor::HPos;

use crate::canvas::{Canvas, GREY, LINE, WIDTH, shorten, text_width};
use crate::{Chart, HeatMap};

const PADDING: f64 = 10.0;

/// Panels in reading order: up to three in one row, four in two rows, and more in rows of three.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    panels: Vec<Panel>,
    footnote: String,
}

#[derive(Clone, Debug)]
enum Panel {
    Chart(Chart),
    HeatMap(HeatMap),
}

impl Panel {
    fn height(&self) -> f64 {
        match self {
            Self::Chart(chart) => chart.height(),
            Self::HeatMap(map) => map.height(),
        }
    }
}

impl Figure {
    /// A figure with no panels.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a chart as the next panel.
    #[must_use]
    pub fn chart(mut self, chart: Chart) -> Self {
        self.panels.push(Panel::Chart(chart));
        self
    }

    /// Adds a heat map as the next panel.
    #[must_use]
    pub fn heat_map(mut self, map: HeatMap) -> Self {
        self.panels.push(Panel::HeatMap(map));
        self
    }

    /// Sets the text under the panels. It wraps at spaces.
    #[must_use]
    pub fn footnote(self, text: impl Into<String>) -> Self {
        Self { footnote: text.into(), ..self }
    }

    /// The figure as an SVG document.
    pub fn to_svg(&self) -> String {
        let columns = if self.panels.len() == 4 { 2 } else { self.panels.len().clamp(1, 3) };
        let width = columns as f64 * WIDTH;
        let (mut corners, mut bottom) = (Vec::new(), 0.0);
        for row in self.panels.chunks(columns) {
            corners.extend((0..row.len()).map(|column| (column as f64 * WIDTH, bottom)));
            bottom += row.iter().map(Panel::height).fold(0.0, f64::max) + PADDING / 2.0;
        }
        let footnote = wrap(&self.footnote, width - 2.0 * PADDING);
        let height = bottom + LINE * footnote.len() as f64 + PADDING;
        Canvas::document((width, height), |canvas| {
            for (panel, corner) in self.panels.iter().zip(corners) {
                match panel {
                    Panel::Chart(chart) => chart.draw(canvas, corner),
                    Panel::HeatMap(map) => map.draw(canvas, corner),
                }
            }
            for (line, text) in footnote.iter().enumerate() {
                canvas.text(text, (PADDING, bottom + (line as f64 + 0.6) * LINE), HPos::Left, GREY);
            }
        })
    }
}

fn wrap(text: &str, room: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace().map(|word| format!(" {}", shorten(word, room))) {
        match lines.last_mut() {
            Some(line) if text_width(line) + text_width(&word) <= room => *line += &word,
            _ => lines.push(word[1..].into()),
        }
    }
    lines
}
