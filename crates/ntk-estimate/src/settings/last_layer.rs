//! Where the weights of a readout and the biases start.

use qnn_circuit::{Distribution, Init, Model};

use super::start::{is_of, refusal, wrong_length};
use crate::{Result, Settings};

/// The readouts and the biases draw from the streams with these bits set, which no circuit's parameters use.
const READOUT_STREAMS: u64 = 1 << 63;
const BIAS_STREAMS: u64 = READOUT_STREAMS | 1 << 61;

/// The start of the weights behind a circuit. Each is its part of the [centre](Settings::centre), if that
/// has one for it, plus a draw.
#[derive(Clone, Copy, Debug)]
pub struct LastLayer<'a> {
    readout: Part<'a>,
    biases: Part<'a>,
    observables: usize,
    /// There are none unless the centre gives them.
    outputs: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Part<'a> {
    /// It may be empty.
    centre: &'a [f64],
    draws: Distribution,
}

impl Part<'_> {
    /// The mean of each of so many.
    fn means(self, count: usize) -> Vec<f64> {
        (0..count).map(|at| self.centre.get(at).unwrap_or(&0.0) + self.draws.centre).collect()
    }

    fn draw(self, count: usize, seed: u64, stream: u64) -> Vec<f64> {
        let each =
            self.means(count).into_iter().map(|centre| Distribution { centre, ..self.draws });
        qnn_circuit::distribution::draw_each(&Vec::from_iter(each), seed, stream)
    }
}

impl Settings {
    /// The start of a model's readout and biases.
    ///
    /// # Errors
    /// If the centre or a family is for a readout or a bias that the `model` lacks.
    pub fn last_layer(&self, model: &Model) -> Result<LastLayer<'_>> {
        let rest = self.centre.as_deref().and_then(|all| all.get(model.parameters()..));
        let (rest, observables) = (rest.unwrap_or_default(), model.observables().len());
        let an_output = model.weights_of_an_output();
        let (outputs, of_readout) = match (model.has_readout(), model.has_bias()) {
            _ if rest.is_empty() => (None, 0),
            (true, _) if rest.len().is_multiple_of(an_output) => {
                (Some(rest.len() / an_output), rest.len() / an_output * observables)
            }
            (false, true) if rest.len() == observables => (Some(observables), 0),
            _ => return Err(wrong_length(model.parameters() + rest.len(), model.parameters())),
        };
        let part = |family, is_there: bool, centre, default: Init| {
            let named = self.families.iter().find(|each| each.family == family);
            let is_of_circuit =
                || model.circuit().parameter_names().iter().any(|name| is_of(name, family));
            if named.is_some() && !is_there && !is_of_circuit() {
                return Err(refusal(&format!(
                    "the model has no {family}; add the setting `{family}`"
                )));
            }
            let init = named.filter(|_| is_there).map_or(default, |each| each.init);
            Ok(Part { centre, draws: init.distribution()? })
        };
        let (readout, biases) = rest.split_at(of_readout);
        let spread = if rest.is_empty() { (observables as f64).sqrt().recip() } else { 0.0 };
        Ok(LastLayer {
            readout: part(LastLayer::READOUT, model.has_readout(), readout, Init::Normal(spread))?,
            biases: part(LastLayer::BIAS, model.has_bias(), biases, Init::Normal(0.0))?,
            observables,
            outputs,
        })
    }
}

impl LastLayer<'_> {
    /// The family of a readout's weights.
    pub const READOUT: &'static str = "readout";

    /// That of the biases.
    pub const BIAS: &'static str = "bias";

    /// The outputs for which the centre has weights, if it has any.
    pub fn outputs(&self) -> Option<usize> {
        self.outputs
    }

    /// Whether the outputs of a readout would have a kernel between them, although their number is open.
    pub fn couples_outputs(&self) -> bool {
        self.outputs.is_none() && self.readout.draws.centre != 0.0
    }

    /// So many `weights` of the readout, followed by so many `biases`. Each pair of `seed` and `index`
    /// gives an independent draw.
    pub fn draw(&self, weights: usize, biases: usize, seed: u64, index: u64) -> Vec<f64> {
        let readout = self.readout.draw(weights, seed, READOUT_STREAMS | index);
        [readout, self.biases.draw(biases, seed, BIAS_STREAMS | index)].concat()
    }

    /// The model with its readout in the circuit, and the start of the parameters which that adds.
    pub(crate) fn readout_in_circuit(&self, model: &Model) -> Result<(Model, Init)> {
        let means = self.readout.means(self.outputs.unwrap_or(1) * self.observables);
        Ok(model.readout_in_circuit(&means, self.readout.draws.variance())?)
    }

    /// The model with the mean of its bias added to each observable.
    pub(crate) fn with_mean_biases(&self, model: Model) -> Result<Model> {
        if self.biases.centre.is_empty() && self.biases.draws.centre == 0.0 {
            return Ok(model);
        }
        let means = self.biases.means(model.observables().len());
        Ok(model.with_constants(&means)?)
    }

    pub(crate) fn bias_variance(&self) -> f64 {
        self.biases.draws.variance()
    }
}
