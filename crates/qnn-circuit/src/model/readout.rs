//! A readout as a part of the circuit, so that engines need know of none.
//!
//! Each weight w is ⟨Z⟩ of one or two [tags](super::outputs) that new parameters turn, times a factor. The
//! kernel, the mean and the covariance depend on w only through its mean, its variance and E ‖∇w‖² = 1.
//! So any tags with the same three will do.

use std::f64::consts::TAU;

use pauli::{Observable, PauliWord};

use super::outputs::with_tag;
use crate::{Angle, Error, Init, Model, Operation, Origin};

/// A smaller variance than this changes no digit beside the 1 that the weight adds to the kernel.
const NO_VARIANCE: f64 = 1e-18;

/// The inverse of a variance counts as a whole number if it is this close to one, in proportion.
const ROUNDING: f64 = 1e-12;

/// The part `amplitude` · cos(Σ sᵢφᵢ) of a weight, with a uniform φᵢ for each of the `scales`. It has the
/// mean 0, the variance amplitude²/2, and Σ sᵢ² times that as its mean square gradient.
struct Wave {
    amplitude: f64,
    scales: Vec<f64>,
}

impl Wave {
    /// With whole scales whose squares add up to `squares`.
    fn whole(variance: f64, mut squares: u64) -> Self {
        let mut scales = Vec::new();
        while squares > 0 {
            scales.push(squares.isqrt() as f64);
            squares -= squares.isqrt().pow(2);
        }
        Self { amplitude: (2.0 * variance).sqrt(), scales }
    }

    /// Waves whose sum has this `variance` and a mean square gradient of 1, and where their parameters start.
    ///
    /// Whole scales keep a circuit in the paper's class, but allow no variance above 1.
    fn of(variance: f64) -> (Vec<Self>, Init) {
        let squares = variance.recip();
        if (squares - squares.round()).abs() <= ROUNDING * squares {
            return (
                vec![Self::whole(squares.round().recip(), squares.round() as u64)],
                Init::Uniform,
            );
        }
        if variance > 1.0 {
            let wave = Self { amplitude: (2.0 * variance).sqrt(), scales: vec![squares.sqrt()] };
            return (vec![wave], Init::Range { low: 0.0, high: TAU / squares.sqrt() });
        }
        let (below, share) = (squares as u64, squares.fract());
        (
            vec![
                Self::whole((1.0 - share) * variance, below),
                Self::whole(share * variance, below + 1),
            ],
            Init::Uniform,
        )
    }
}

impl Model {
    /// The name of the parameters that [`readout_in_circuit`](Self::readout_in_circuit) adds.
    pub const READOUT_FAMILY: &str = "weight of the readout";

    /// The circuit with an observable for each output of a readout, whose weights are independent with these
    /// `means`, output after output, and this `variance`.
    ///
    /// It has the kernel, the mean and the covariance of that network, provided that the parameters which
    /// follow the circuit's own start as the result says. With no variance it has its gradients too.
    ///
    /// # Errors
    /// If a coefficient overflows.
    pub fn readout_in_circuit(&self, means: &[f64], variance: f64) -> Result<(Self, Init), Error> {
        let (waves, init) = match variance < NO_VARIANCE {
            true => (Vec::new(), Init::Normal(0.0)),
            false => Wave::of(variance),
        };
        let mut model = self.observing(Vec::new());
        for of_output in means.chunks(self.observables.len()) {
            let mut terms = Vec::new();
            for (&mean, observable) in of_output.iter().zip(&self.observables) {
                if waves.is_empty() {
                    // This is √(1 + w²) cos(arccot w − φ), whose derivative by φ is 1 at 0.
                    let tag = model.new_tag([(-1.0, 1f64.atan2(mean))]);
                    terms.extend(with_tag(observable, mean.hypot(1.0), tag)?);
                } else if mean != 0.0 {
                    terms.extend(observable.all_terms().map(|(share, term)| (mean * share, term)));
                }
                for Wave { amplitude, scales } in &waves {
                    let tag = model.new_tag(scales.iter().map(|&scale| (scale, 0.0)));
                    terms.extend(with_tag(observable, *amplitude, tag)?);
                }
            }
            model.observables.push(Observable::new(terms).map_err(Error::of_terms)?);
        }
        Ok((model, init))
    }

    /// Adds a qubit, and turns it by a new parameter for each of these scales and offsets.
    fn new_tag(&mut self, turns: impl IntoIterator<Item = (f64, f64)>) -> usize {
        let tag = self.qubits();
        self.circuit.add_qubits(1);
        for (scale, offset) in turns {
            let angle: Angle = self.circuit.named_parameter(Self::READOUT_FAMILY) * scale + offset;
            self.circuit
                .push(Operation::Rotation(PauliWord::y(tag), angle), Origin::new("readout", None));
        }
        tag
    }
}
