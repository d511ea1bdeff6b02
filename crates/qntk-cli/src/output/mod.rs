//! Results to files and to standard output.

mod kernel;
mod npy;
mod spool;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use qntk::report::{Report, Summary};
use qntk::{
    AuditReport, CompareReport, EvaluateReport, InspectReport, MeanReport, MinimizeReport, Plot,
    PredictReport, Spelling, TrainReport, Warning,
};
use qntk_frontend::Destination;
use serde::Serialize;

use crate::console;
use crate::flags::OutputFlags;
use crate::usage::Usage;
pub(crate) use kernel::SpooledKernel;

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Npy,
    Json,
    Svg,
    Png,
}

/// The forms that a result can take.
pub(crate) trait Forms: Plot {
    fn warnings(&mut self) -> &mut Vec<Warning>;
    fn summary(&self) -> Summary;
    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()>;
    fn write_npy(&self, out: &mut dyn Write) -> io::Result<()>;
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()>;
}

macro_rules! forms {
    ($($Report:ty),*) => {$(
        impl Forms for $Report {
            fn warnings(&mut self) -> &mut Vec<Warning> {
                &mut self.warnings
            }

            fn summary(&self) -> Summary {
                Report::summary(self)
            }

            fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
                self.sheet().write_csv(out)
            }

            fn write_npy(&self, out: &mut dyn Write) -> io::Result<()> {
                npy::write(out, self.array().as_ref())
            }

            fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
                write_json(out, self)
            }
        }
    )*};
}

forms!(
    AuditReport,
    CompareReport,
    EvaluateReport,
    InspectReport,
    MeanReport,
    MinimizeReport,
    PredictReport,
    TrainReport
);

/// Where a result will go, checked before the work begins.
pub(crate) struct Outputs {
    json: bool,
    files: Vec<(Format, Destination)>,
    /// Every file that the command reads or writes.
    taken: Vec<PathBuf>,
}

impl Outputs {
    /// `inputs` are the files that must not be overwritten.
    pub(crate) fn new<'a>(
        flags: &OutputFlags,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        let mut taken =
            Vec::from_iter(inputs.into_iter().filter_map(|path| path.canonicalize().ok()));
        let results = [("csv", Format::Csv), ("npy", Format::Npy), ("json", Format::Json)];
        let mut files = Vec::new();
        for path in &flags.output {
            files.push((format("--output", path, &results)?, Destination::new(path, &mut taken)?));
        }
        if let Some(path) = &flags.plot {
            files.push((
                format("--plot", path, &[("svg", Format::Svg), ("png", Format::Png)])?,
                Destination::new(path, &mut taken)?,
            ));
        }
        Ok(Self { json: flags.json, files, taken })
    }

    /// Checks one more file that the command will write itself.
    pub(crate) fn reserve(&mut self, path: Option<&Path>) -> Result<Option<Destination>> {
        path.map(|path| Destination::new(path, &mut self.taken)).transpose()
    }

    /// Whether the user asked for no more than the summary.
    pub(crate) fn is_summary(&self) -> bool {
        !self.json && self.files.is_empty()
    }

    fn wants_json(&self) -> bool {
        self.json || self.files.iter().any(|(format, _)| matches!(format, Format::Json))
    }

    fn wants_table(&self) -> bool {
        self.files.iter().any(|(format, _)| matches!(format, Format::Csv | Format::Npy))
    }

    /// Where to keep what is too large for the memory: beside the first file that is written, as
    /// the system's own folder for such things may itself lie in memory.
    fn scratch_folder(&self) -> PathBuf {
        let beside = self.files.iter().find_map(|(_, destination)| destination.folder());
        beside.map_or_else(std::env::temp_dir, Path::to_owned)
    }

    /// Prints whichever form was asked for.
    pub(crate) fn print(&self, json: &impl Serialize, summary: &Summary) -> Result<()> {
        console::print(
            |out| if self.json { write_json(out, json) } else { write!(out, "{summary}") },
        )
    }

    /// Writes everything. One output that fails does not cost the others.
    ///
    /// The warnings that were `shown` as the model was read join those of the report.
    pub(crate) fn deliver(&self, mut report: impl Forms, shown: &[Warning]) -> Result<()> {
        report.warnings().iter().for_each(console::warn);
        report.warnings().splice(..0, shown.iter().cloned());
        let mut outcomes = Vec::new();
        for (format, destination) in &self.files {
            let outcome = destination.write(|out| match format {
                Format::Csv => report.write_csv(out),
                Format::Npy => report.write_npy(out),
                Format::Json => report.write_json(out),
                Format::Png => out.write_all(&qntk::qntk_plot::png(&report.figure().to_svg())?),
                Format::Svg => out.write_all(report.figure().to_svg().as_bytes()),
            });
            outcomes.push(
                outcome.map(|()| console::note(format!("wrote {}", destination.path().display()))),
            );
        }
        outcomes.push(console::print(|out| match self.json {
            true => report.write_json(out),
            false => {
                let summary = report.summary().with_hint("--output writes all").to_string();
                out.write_all(Spelling::Flags.apply(&summary).as_bytes())
            }
        }));

        let mut failures: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
        let last = failures.pop();
        failures.iter().for_each(|failure| console::error(format!("{failure:#}")));
        last.map_or(Ok(()), Err)
    }
}

/// Writes a trained circuit, and says so with any `remark`.
pub(crate) fn write_circuit(text: &str, file: &Destination, remark: &str) -> Result<()> {
    file.write(|out| out.write_all(text.as_bytes()))?;
    console::note(format!("wrote {}{remark}", file.path().display()));
    if let Some(obstacle) = qntk::qnn_qasm::qiskit_obstacle(text) {
        console::warn(format!("Qiskit will not load {}: {obstacle}", file.path().display()));
    }
    Ok(())
}

fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

fn format(flag: &str, path: &Path, formats: &[(&str, Format)]) -> Result<Format> {
    let extension = path.extension().unwrap_or_default();
    match formats.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name)) {
        Some((_, format)) => Ok(*format),
        None => {
            let names =
                Vec::from_iter(formats.iter().map(|(name, _)| format!(".{name}"))).join(" or ");
            bail!(Usage(format!("{flag} {}: the name must end in {names}", path.display())))
        }
    }
}
