//! Weights as a table: a row for each weight, and a column for each network of each start.

use std::fmt::Display;

use qnn_train::Shape;

use super::matching::match_parameters;
use super::{BIAS, NetworkWeights, READOUT, names};
use crate::warning::some_of;
use crate::{Error, Mat, MatRef, Model, Result};

/// The heading of the weights' names.
pub(crate) const NAME_COLUMN: &str = "parameter";

const STEM: &str = "theta";
const START: &str = "_start_";
const BEST: &str = "_best";

/// Which of several starts a column is of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    Only,
    Number(usize),
    Best,
}

/// The heading of a column, for the `network` of this name if there are several.
pub(crate) fn column_name(network: Option<impl Display>, start: Start) -> String {
    let network = network.map(|name| format!("_{name}")).unwrap_or_default();
    match start {
        Start::Only => format!("{STEM}{network}"),
        Start::Number(number) => format!("{STEM}{network}{START}{number}"),
        Start::Best => format!("{STEM}{network}{BEST}"),
    }
}

/// The way back, for all `headings` at once. A class may itself be called `best`.
fn read_headings(headings: &[String]) -> Option<Vec<(&str, Start)>> {
    fn of_several(rest: &str) -> Option<(&str, Start)> {
        rest.strip_suffix(BEST).map(|network| (network, Start::Best)).or_else(|| {
            let (network, number) = rest.rsplit_once(START)?;
            Some((network, Start::Number(number.parse().ok()?)))
        })
    }
    let rests = headings.iter().map(|heading| heading.strip_prefix(STEM));
    let rests = rests.collect::<Option<Vec<_>>>()?;
    let columns = rests.iter().map(|rest| of_several(rest)).collect::<Option<Vec<_>>>();
    let columns =
        columns.unwrap_or_else(|| rests.iter().map(|&rest| (rest, Start::Only)).collect());
    Some(
        columns
            .into_iter()
            .map(|(name, start)| (name.strip_prefix('_').unwrap_or(name), start))
            .collect(),
    )
}

impl NetworkWeights {
    /// From what `train` wrote, from one column, or from a row for each start. Names count where the
    /// rows or the columns have them, and those lists are empty where they do not. Names that are none
    /// of the model's add to the `warnings`.
    ///
    /// # Errors
    /// If only some weights are named, or the columns are not those of whole starts.
    pub fn from_table(
        model: &Model,
        numbers: MatRef<'_, f64>,
        [row_names, column_names]: [&[String]; 2],
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        if numbers.nrows() == 0 || numbers.ncols() == 0 {
            return Err(Error::Data("it holds no numbers; give one for each weight".into()));
        }
        let is_parameter = |name: &String| model.circuit().parameter_names().contains(name);
        let has_named_rows = row_names.iter().any(is_parameter);
        let (own, others): (Vec<_>, Vec<_>) =
            (0..column_names.len()).partition(|&at| column_names[at].starts_with(STEM));
        if has_named_rows && numbers.ncols() > 1 && !others.is_empty() {
            let others =
                some_of(&Vec::from_iter(others.iter().map(|&at| column_names[at].as_str())));
            if own.is_empty() {
                return Err(Error::Data(format!(
                    "any of {others} might hold the weights; keep one of them, or call it {STEM}"
                )));
            }
            warnings.push(format!("it is read without {others}, as the weights are under {STEM}"));
            let numbers =
                Mat::from_fn(numbers.nrows(), own.len(), |row, at| numbers[(row, own[at])]);
            let headings = Vec::from_iter(own.iter().map(|&at| column_names[at].clone()));
            return Self::from_table(model, numbers.as_ref(), [row_names, &headings], warnings);
        }
        let has_rows_of_weights =
            has_named_rows || numbers.nrows() > 1 && !column_names.iter().any(is_parameter);
        let headings =
            read_headings(column_names).filter(|all| has_rows_of_weights && !all.is_empty());
        if numbers.ncols() > 1 && headings.is_none() {
            let starts = in_order(model, numbers.transpose(), column_names, warnings)?;
            return Ok(Self { starts, best: None, networks: Vec::new() });
        }
        let columns = in_order(model, numbers, row_names, warnings)?;
        match headings {
            Some(headings) => Self::of_columns(&headings, &columns),
            None => Ok(Self::from(&columns[0])),
        }
    }

    fn of_columns(headings: &[(&str, Start)], columns: &[Vec<f64>]) -> Result<Self> {
        let networks = distinct(headings.iter().map(|heading| heading.0));
        let kinds = distinct(headings.iter().map(|heading| heading.1));
        let of_start = |start: Start| {
            let place = |&network| headings.iter().position(|&it| it == (network, start));
            let own = networks.iter().map(|network| Some(&columns[place(network)?][..]));
            own.collect::<Option<Vec<_>>>().map(|own| own.concat())
        };
        let numbered = kinds.iter().filter(|&&kind| kind != Start::Best || kinds.len() == 1);
        let starts: Option<Vec<_>> = numbered.map(|&start| of_start(start)).collect();
        let starts =
            starts.filter(|_| networks.len() * kinds.len() == headings.len()).ok_or_else(|| {
                Error::Data(
                    "its columns are not one for each network of each start; keep whole starts"
                        .into(),
                )
            })?;
        let networks = networks.iter().map(ToString::to_string).collect();
        Ok(Self { starts, best: of_start(Start::Best), networks })
    }
}

/// Each column of `numbers` in the order of the model's weights, if its rows have those `given` names.
fn in_order(
    model: &Model,
    numbers: MatRef<'_, f64>,
    given: &[String],
    warnings: &mut Vec<String>,
) -> Result<Vec<Vec<f64>>> {
    check_layers(model, given)?;
    let mut expected = names(model, Shape::nearest(model, numbers.nrows()));
    // A centre may leave out the readout and the bias.
    if numbers.nrows() == model.parameters() {
        expected.truncate(model.parameters());
    }
    let mut places = Vec::from_iter(0..numbers.nrows());
    if given.len() == numbers.nrows() && given != expected {
        match match_parameters(given, &expected)? {
            Some(found) => places = found,
            None if given.len() > 1
                && given.iter().any(|name| name.contains(char::is_alphabetic)) =>
            {
                let message = "its names are none of the circuit's parameters, so its numbers are taken \
                               in the order declared";
                warnings.push(message.into());
            }
            None => {}
        }
    }
    Ok(numbers
        .col_iter()
        .map(|column| places.iter().map(|&place| column[place]).collect())
        .collect())
}

/// Refuses names that are those of a readout or a bias which the model lacks.
fn check_layers(model: &Model, given: &[String]) -> Result<()> {
    let is_parameter = |name: &String| model.circuit().parameter_names().contains(name);
    for (layer, is_there) in [(READOUT, model.has_readout()), (BIAS, model.has_bias())] {
        let is_its = |name: &&String| {
            name.split_once('[').is_some_and(|(stem, _)| stem == layer) && !is_parameter(name)
        };
        if let Some(name) = given.iter().find(is_its).filter(|_| !is_there) {
            return Err(Error::Data(format!(
                "it has {name}, and the model has no {layer}; add the setting `{layer}`, as in training"
            )));
        }
    }
    Ok(())
}

/// In the order of their first appearance.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut found, item| {
        found.extend(Some(item).filter(|item| !found.contains(item)));
        found
    })
}
