//! All trainable numbers of some networks, on their way out of one job and into the next.

mod matching;
mod table;

use ntk_estimate::LastLayer;
use qnn_train::Shape;
use serde::Deserialize;
pub(crate) use table::{NAME_COLUMN, Start, column_name};

use crate::wording::{count, list};
use crate::{Error, Mat, Model, Result};

/// The names of the weights behind the circuit, without their indices. They are also those of their settings.
const READOUT: &str = LastLayer::READOUT;
const BIAS: &str = LastLayer::BIAS;

/// The weights of one or more starts. Each start has one network after the other. Each network has the
/// circuit's parameters, then any weights of a readout, output after output, and then any biases.
///
/// They come from [`TrainReport::weights`](crate::TrainReport::weights), [from a table](Self::from_table),
/// or from the numbers of one start. Serde reads them from the JSON of a report.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Reported")]
pub struct NetworkWeights {
    /// There is at least one, and all have the same length.
    starts: Vec<Vec<f64>>,
    /// That of several starts which trained best, if that is known.
    best: Option<Vec<f64>>,
    /// The class or output of each network, if those are known.
    networks: Vec<String>,
}

impl<T: AsRef<[f64]>> From<T> for NetworkWeights {
    fn from(numbers: T) -> Self {
        Self { starts: vec![numbers.as_ref().to_vec()], best: None, networks: Vec::new() }
    }
}

/// The keys of a report that hold its weights.
#[derive(Deserialize)]
struct Reported {
    theta: Vec<Vec<f64>>,
    best_start: usize,
    #[serde(default)]
    classes: Vec<String>,
}

impl TryFrom<Reported> for NetworkWeights {
    type Error = &'static str;

    fn try_from(Reported { theta, best_start, classes }: Reported) -> Result<Self, Self::Error> {
        let best = theta
            .get(best_start)
            .filter(|best| theta.iter().all(|start| start.len() == best.len()));
        let best = best.ok_or("theta must have rows of one length, with best_start among them")?;
        Ok(Self { best: Some(best.clone()), starts: theta, networks: classes })
    }
}

impl NetworkWeights {
    /// `theta` has a row for each start.
    pub(crate) fn trained(theta: &Mat<f64>, best: usize, networks: &[String]) -> Self {
        let starts =
            Vec::from_iter(theta.row_iter().map(|row| row.iter().copied().collect::<Vec<_>>()));
        Self { best: Some(starts[best].clone()), starts, networks: networks.to_vec() }
    }

    /// The only start, or else the best.
    ///
    /// # Errors
    /// If there are several, and nothing tells which is the best.
    pub fn best(&self) -> Result<&[f64]> {
        match (&self.best, &self.starts[..]) {
            (Some(best), _) | (None, [best]) => Ok(best),
            (None, starts) => Err(Error::Data(format!(
                "there are {} rows of weights, and none is marked as the best start; give one column \
                 or one row, or the table that `train` writes as CSV",
                starts.len()
            ))),
        }
    }

    /// [That start](Self::best), as the one network at which [a kernel is taken](crate::Estimator::at).
    ///
    /// # Errors
    /// As there, and unless those are the weights of one network of this `model`.
    pub fn one_network(&self, model: &Model) -> Result<Vec<f64>> {
        match layout(model, self.best()?)? {
            (_, 1) => Ok(self.best()?.to_vec()),
            (_, networks) => Err(Error::Data(format!(
                "these are the weights of {networks} networks, and a kernel is taken at one; give \
                 those of one class or output"
            ))),
        }
    }

    /// With their networks in the order of these outputs, if they have just those `names`.
    #[must_use]
    pub fn for_outputs(self, names: &[String]) -> Self {
        self.in_order_of(names).unwrap_or(self)
    }

    /// There are none unless each network has one of the `names`.
    fn in_order_of(&self, names: &[String]) -> Option<Self> {
        let place = |name: &String| self.networks.iter().position(|network| network == name);
        let places: Vec<usize> = names.iter().map(place).collect::<Option<_>>()?;
        let networks = Some(self.networks.len()).filter(|&all| all > 0 && all == names.len())?;
        let each =
            Some(self.starts[0].len()).filter(|all| all.is_multiple_of(networks))? / networks;
        let in_order = |start: &Vec<f64>| {
            places.iter().flat_map(|place| &start[place * each..][..each]).copied().collect()
        };
        Some(Self {
            starts: self.starts.iter().map(in_order).collect(),
            best: self.best.as_ref().map(in_order),
            networks: names.to_vec(),
        })
    }

    /// Each start, for training so many `networks` of this `shape`, which may be for these `classes`.
    pub(crate) fn starts(
        &self,
        shape: Shape,
        networks: usize,
        classes: Option<&[String]>,
    ) -> Result<Vec<Vec<f64>>> {
        self.starts.iter().try_for_each(|start| check_finite(start))?;
        let (each, given) = (shape.parameters(), self.starts[0].len());
        if given != networks * each {
            return Err(Error::Data(format!(
                "{} given, but these labels take {} with {each}: {} in the circuit, {} in the readout \
                 and {} of bias; give what `train` wrote for the same model and classes",
                count(given, "weight"),
                count(networks, "network"),
                shape.circuit,
                shape.weights,
                shape.biases
            )));
        }
        let Some(classes) = classes.filter(|_| networks > 1 && self.networks.len() == networks)
        else {
            return Ok(self.starts.clone());
        };
        self.in_order_of(classes).map(|weights| weights.starts).ok_or_else(|| {
            Error::Data(format!(
                "the weights are for the classes {}, and the labels have {}; spell them alike",
                list(&self.networks),
                list(classes)
            ))
        })
    }
}

/// The shape of the networks that have these weights, and their number. Only a model of one observable
/// and no readout can have several.
pub(crate) fn layout(model: &Model, weights: &[f64]) -> Result<(Shape, usize)> {
    check_finite(weights)?;
    let (shape, given) = (Shape::nearest(model, weights.len()), weights.len());
    let may_have_several = model.observables().len() == 1 && !model.has_readout();
    let networks = if may_have_several { (given / shape.parameters()).max(1) } else { 1 };
    if networks * shape.parameters() == given {
        return Ok((shape, networks));
    }
    let beside = match (model.has_readout(), model.has_bias()) {
        (true, _) => {
            format!(", and then {} for each output of the readout", model.weights_of_an_output())
        }
        (false, true) => format!(", and then {} of bias", shape.biases),
        (false, false) => String::new(),
    };
    Err(Error::Data(format!(
        "{} given; give the circuit's {}{beside}",
        count(given, "weight"),
        shape.circuit
    )))
}

fn check_finite(weights: &[f64]) -> Result<()> {
    let Some(place) = weights.iter().position(|weight| !weight.is_finite()) else { return Ok(()) };
    Err(Error::Data(format!("weight {place} (from 0) is {}; give finite ones", weights[place])))
}

/// The name of each weight of one network.
pub(crate) fn names(model: &Model, shape: Shape) -> Vec<String> {
    let observables = model.observables().len();
    let readout = (0..shape.weights)
        .map(|at| format!("{READOUT}[{}][{}]", at / observables, at % observables));
    let biases = (0..shape.biases).map(|output| format!("{BIAS}[{output}]"));
    model.circuit().parameter_names().iter().cloned().chain(readout).chain(biases).collect()
}
