//! The studies, one to a file.

mod compare;
mod encodings;
mod error;
mod exact;
mod fashion;
mod flags;
mod gradients;
mod hybrid;
mod loss;
mod models;
mod outputs;
mod peers;
mod plateaus;
mod published;
mod reading;
mod regime;
mod scaling;
mod simulators;
mod solvers;
mod speed;
mod starts;
mod training;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};

use crate::lab::Lab;

#[derive(Debug, Subcommand)]
pub enum Study {
    /// The speed ratio against Stim, two threads against one, and peak memory
    Speed(speed::Speed),
    /// Time and memory against qubits, depth, terms, inputs and threads
    Scaling(scaling::Scaling),
    /// The error of the kernel and of the prediction against samples, beside the bounds
    Error(error::Error),
    /// The time to a 1% kernel, against Algorithm 1 on Stim and PennyLane's adjoint gradients
    Peers(peers::Peers),
    /// The time to a 1% kernel by Pauli propagation, against state vectors and lightning
    Encodings(encodings::Encodings),
    /// Published models from Qiskit and PennyLane: time, verdict and accuracy on real data
    Models(models::Models),
    /// The ranking of ten candidates by `compare`, against that of long training
    Compare(compare::Compare),
    /// The time of one gradient by state vectors, against PennyLane's lightning
    Gradients(gradients::Gradients),
    /// The time of a loss's gradient on many rows, against PennyLane under JAX
    Loss(loss::Loss),
    /// The time of a hybrid's training step in Torch, against PennyLane's TorchLayer
    Hybrid(hybrid::Hybrid),
    /// A published table of classifiers, trained again by their own recipe
    Published(published::Published),
    /// Real networks at any width: a gradient against monoprop and Aer, and the time of training
    Simulators(simulators::Simulators),
    /// The verdict on predictions against real training, in many varied cases
    Regime(regime::Regime),
    /// K(x, x) against depth and width, for a local and a global observable
    Plateaus(plateaus::Plateaus),
    /// Gradient variance against depth for uniform and small angles, and against the noise rate
    Starts(starts::Starts),
    /// Really trained networks against the predicted mean, variance and linearised model
    Training(training::Training),
    /// Several outputs of one circuit: the digits, and real training against the width
    Outputs(outputs::Outputs),
    /// The exact method against depth, checked against known values
    Exact(exact::Exact),
    /// Fit and predict Fashion-MNIST on 784 qubits
    Fashion(fashion::Fashion),
    /// The solvers on thousands of real-valued rows, against scikit-learn's kernel ridge regression
    Solvers(solvers::Solvers),
    /// The time to read OpenQASM against the number of gates
    Reading(reading::Reading),
    /// Every study, at its default sizes
    All(All),
}

#[derive(Args, Debug, Default)]
pub struct All {
    /// The folder of Fashion-MNIST's four IDX files. Without it, the studies on it are skipped
    #[arg(long, value_name = "FOLDER")]
    images: Option<PathBuf>,
    /// The folder of the published table of classifiers. Without it, `published` is skipped
    #[arg(long, value_name = "FOLDER")]
    published: Option<PathBuf>,
}

impl Study {
    pub fn run(self, lab: &Lab) -> Result<()> {
        match self {
            Self::Speed(study) => study.run(lab),
            Self::Scaling(study) => study.run(lab),
            Self::Error(study) => study.run(lab),
            Self::Peers(study) => study.run(lab),
            Self::Encodings(study) => study.run(lab),
            Self::Models(study) => study.run(lab),
            Self::Compare(study) => study.run(lab),
            Self::Gradients(study) => study.run(lab),
            Self::Loss(study) => study.run(lab),
            Self::Hybrid(study) => study.run(lab),
            Self::Published(study) => study.run(lab),
            Self::Simulators(study) => study.run(lab),
            Self::Regime(study) => study.run(lab),
            Self::Plateaus(study) => study.run(lab),
            Self::Starts(study) => study.run(lab),
            Self::Training(study) => study.run(lab),
            Self::Outputs(study) => study.run(lab),
            Self::Exact(study) => study.run(lab),
            Self::Fashion(study) => study.run(lab),
            Self::Solvers(study) => study.run(lab),
            Self::Reading(study) => study.run(lab),
            Self::All(all) => all.run(lab),
        }
    }
}

impl All {
    /// One study that fails does not stop the rest.
    fn run(self, lab: &Lab) -> Result<()> {
        let mut studies = vec![
            Study::Speed(Default::default()),
            Study::Scaling(Default::default()),
            Study::Error(Default::default()),
            Study::Peers(Default::default()),
            Study::Encodings(Default::default()),
            Study::Models(Default::default()),
            Study::Compare(Default::default()),
            Study::Gradients(Default::default()),
            Study::Loss(Default::default()),
            Study::Hybrid(Default::default()),
            Study::Simulators(Default::default()),
            Study::Regime(Default::default()),
            Study::Plateaus(Default::default()),
            Study::Starts(Default::default()),
            Study::Training(Default::default()),
            Study::Outputs(Default::default()),
            Study::Exact(Default::default()),
            Study::Reading(Default::default()),
        ];
        match self.images {
            Some(images) => studies.extend([
                Study::Fashion(fashion::Fashion::new(images.clone())),
                Study::Solvers(solvers::Solvers::new(images)),
            ]),
            None => println!("Fashion-MNIST is skipped: it needs `all --images FOLDER`.\n"),
        }
        match self.published {
            Some(folder) => studies.push(Study::Published(published::Published::new(folder))),
            None => {
                println!("The published table is skipped: it needs `all --published FOLDER`.\n")
            }
        }
        let errors = studies.into_iter().filter_map(|study| study.run(lab).err());
        let failed = errors.inspect(|error| eprintln!("error: {error:#}")).count();
        ensure!(failed == 0, "{failed} of the studies failed; their errors are above");
        Ok(())
    }
}
