//! What do trained models give away? The label depends only on the first half of each row. An
//! attacker who knows just the second half, which is noise, asks each model for the label.
#![expect(clippy::print_stdout)]

use qntk::feature_ntk::data::Synthetic;
use qntk::feature_ntk::{Activation, Family, Start, Weights};
use qntk::pauli::PauliSum;
use qntk::{AuditOptions, Estimator, Kernel, Labels, Mat, MatRef, Model, Settings, ansatz};

const COLUMNS: usize = 60;

/// A kernel of your own needs one method. This one is (1 + x·y/d)².
struct Quadratic;

impl Kernel for Quadratic {
    fn matrix(
        &self,
        x: MatRef<'_, f64>,
        y: MatRef<'_, f64>,
    ) -> Result<Mat<f64>, qntk::qntk_kernel::Error> {
        let inner = qntk::qntk_kernel::dense::product(x, y.transpose())?;
        Ok(Mat::from_fn(x.nrows(), y.nrows(), |i, j| {
            (1.0 + inner[(i, j)] / COLUMNS as f64).powi(2)
        }))
    }
}

fn main() -> anyhow::Result<()> {
    let (inputs, labels) = Synthetic::new(COLUMNS / 2, COLUMNS / 2, 1)?.sample(0..40)?;
    let (labels, options) =
        (Labels::values(&labels), AuditOptions::default().with_hide(0..COLUMNS / 2));

    let circuit = ansatz::brickwork(COLUMNS, 2, ansatz::Encoding::ScaledAngle(0.5))?;
    let quantum =
        Estimator::new(Model::new(circuit, PauliSum::sum_z(COLUMNS))?, Settings::default());
    let classical = |family: Family| {
        family.kernel(Weights::gaussian(1000, COLUMNS, 1)?, Activation::relu(), Start::Zero)
    };
    let (rf, ntk) = (classical(Family::Rf)?, classical(Family::Ntk)?);
    let kernels: [(&str, &dyn Kernel); 4] =
        [("quantum", &quantum), ("rf", &*rf), ("ntk", &*ntk), ("quadratic", &Quadratic)];

    println!("kernel     attack  without the row  mean alignment");
    for (name, kernel) in kernels {
        let report = qntk::audit(kernel, inputs.as_ref(), &labels, &options)?;
        let (attack, baseline) = (report.attack_accuracy, report.baseline_accuracy);
        println!("{name:10} {attack:6.3} {baseline:16.3} {:15.3}", report.mean_alignment);
        assert!(attack > baseline, "each model leaks the labels of rows that it was trained on");
    }
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
