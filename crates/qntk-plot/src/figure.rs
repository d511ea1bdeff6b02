use crate::canvas::{document, part};
use crate::panel::{WIDTH, draw_notes};
use crate::text::{LINE, wrap};
use crate::{Chart, HeatMap};

const PADDING: f64 = 10.0;

/// Panels in reading order: up to three in one row, four in two rows, and more in rows of three.
#[derive(Clone, Debug, Default, derive_setters::Setters)]
pub struct Figure {
    #[setters(skip)]
    panels: Vec<Panel>,
    /// The text under the panels. It wraps at spaces.
    #[setters(into)]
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
        let height = (bottom + LINE * footnote.len() as f64 + PADDING).ceil();
        document((width, height), |area| {
            let mut backdrop = String::new();
            for (panel, corner) in self.panels.iter().zip(corners) {
                let area = part(area, corner, (WIDTH, panel.height()));
                match panel {
                    Panel::Chart(chart) => chart.draw(&area),
                    Panel::HeatMap(map) => map.draw(&area, &mut backdrop),
                }
            }
            draw_notes(area, (PADDING, bottom), &footnote);
            backdrop
        })
    }
}
