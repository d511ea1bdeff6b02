//! A figure as a CSV file and an SVG file.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use qntk_plot::{Chart, Figure, Series};

use crate::curve::{Curve, Point, Spread};

/// Panels of accuracy curves.
#[derive(Debug, Default)]
pub(crate) struct Sheet {
    panels: Vec<(String, Vec<Curve>)>,
}

impl Sheet {
    pub(crate) fn add(&mut self, title: String, curves: Vec<Curve>) {
        eprintln!("measured {title}");
        self.panels.push((title, curves));
    }

    pub(crate) fn save(&self, folder: &Path, name: &str, note: &str) -> Result<()> {
        let header = "panel curve trials rows test test_deviation attack attack_deviation \
                      centred_attack centred_attack_deviation";
        let mut figure = Figure::new().footnote(format!(
            "{note} Lines are means over trials, and bands one standard deviation."
        ));
        let mut records = Vec::new();
        for (title, curves) in &self.panels {
            figure = figure.chart(chart(title, curves));
            for Curve { name, trials, points } in curves {
                records.extend(points.iter().map(
                    |Point { rows, test, attack, centred_attack }| {
                        let names =
                            [title.clone(), name.clone(), trials.to_string(), rows.to_string()];
                        let spreads =
                            [test, attack, centred_attack].map(|it| [it.mean, it.deviation]);
                        (names.into(), spreads.concat())
                    },
                ));
            }
        }
        save(folder, name, &figure, header, &records)
    }
}

fn chart(title: &str, curves: &[Curve]) -> Chart {
    let mut chart = Chart::new(title).x_label("training rows N").y_label("accuracy").log_x();
    for (colour, Curve { name, points, .. }) in curves.iter().enumerate() {
        let means = |part: fn(&Point) -> Spread| {
            points.iter().map(move |point| (point.rows as f64, part(point).mean))
        };
        let test = Series::line(format!("test, {name}"), means(|point| point.test));
        let attack = Series::dashed(format!("attack, {name}"), means(|point| point.attack));
        chart = chart
            .series(test.errors(points.iter().map(|point| point.test.deviation)).colour(colour))
            .series(
                attack.errors(points.iter().map(|point| point.attack.deviation)).colour(colour),
            );
        // Beside several curves it would crowd the panel, so there it is only in the CSV file.
        if curves.len() == 1 {
            let centred = Series::dashed("centred attack", means(|point| point.centred_attack));
            let deviations = points.iter().map(|point| point.centred_attack.deviation);
            chart = chart.series(centred.errors(deviations).colour(colour + 1));
        }
    }
    chart.include_y(0.5).include_y(1.0)
}

/// Writes `name`.svg and `name`.csv, whose records are some texts and then some numbers.
pub(crate) fn save(
    folder: &Path,
    name: &str,
    figure: &Figure,
    header: &str,
    records: &[(Vec<String>, Vec<f64>)],
) -> Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(header.split(' '))?;
    for (texts, numbers) in records {
        let numbers = numbers.iter().map(|number| format!("{number:.4}"));
        table.write_record(texts.iter().cloned().chain(numbers))?;
    }
    for (kind, bytes) in [("csv", table.into_inner()?), ("svg", figure.to_svg().into_bytes())] {
        let path = folder.join(name).with_extension(kind);
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
        println!("{}", path.display());
    }
    Ok(())
}
