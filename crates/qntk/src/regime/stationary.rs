//! Whether networks start near a stationary point, which they leave although the kernel says not.
//!
//! Training moves the parameters by Σ αᵢ ∇f(xᵢ), whose squared length is αᵀKα. The linearised
//! network keeps those gradients. Near a stationary point they are small and grow with the move, so
//! the real move feeds on itself. That shows in how αᵀKα grows when the start is widened.

use qnn_circuit::bound::Breadth;
use qntk_kernel::context::{Context, Stage};
use qntk_kernel::dense::product;
use qntk_kernel::solve::entrywise::row_products;
use qntk_kernel::solve::{Meter, Side, System};

use super::signals::turn;
use crate::predict::groups::LabelGroup;
use crate::{Estimator, Init, MatRef, Method, Result, Settings};

/// The start is widened by this multiple of the predicted move, so that the growth stands out from
/// the noise, but by an angle within this range.
const WIDENING: f64 = 2.0;
const ANGLES: [f64; 2] = [0.1, 0.5];

/// The precision of the kernel at the widened start.
const PRECISION: f64 = 0.05;

/// Whether some parameters may start near one point. Uniform ones are as wide as they can be.
pub(crate) fn is_possible(settings: &Settings) -> bool {
    settings.init != Init::Uniform
        || settings.families.iter().any(|each| each.init != Init::Uniform)
}

/// The start of a prediction, and what pulls on it.
pub(crate) struct Start<'a> {
    pub(crate) estimator: &'a Estimator,
    pub(crate) breadth: &'a Breadth,
    pub(crate) train: MatRef<'a, f64>,
    /// The kernel at the start.
    pub(crate) groups: &'a [LabelGroup<'a>],
    /// α, as training rows × outputs.
    pub(crate) pull: MatRef<'a, f64>,
    pub(crate) context: &'a Context,
}

impl Start<'_> {
    /// The further move that a move brings about through the change of the gradients, as a multiple
    /// of itself. The predicted one turns the rotations by this rms `angle`. It is `None` if the
    /// kernel at the widened start cannot be had.
    pub(crate) fn instability(&self, angle: f64) -> Result<Option<f64>> {
        if self.breadth.squared_scale == 0.0 {
            return Ok(Some(0.0));
        }
        let widening = (WIDENING * angle).clamp(ANGLES[0], ANGLES[1]);
        let widened = match self.widened_move(widening / self.breadth.squared_scale.sqrt()) {
            Err(error) if error.is_cancelled() => return Err(error),
            Err(_) | Ok(None) => return Ok(None),
            Ok(Some(widened)) => widened,
        };
        let growth = (widened - self.squared_move(self.groups)?).max(0.0);
        Ok(Some(turn(self.breadth, growth, self.pull.ncols()) / widening))
    }

    /// αᵀKα where each parameter has this standard deviation more.
    fn widened_move(&self, deviation: f64) -> Result<Option<f64>> {
        let mut settings = self.estimator.settings().clone().with_method(Method::Auto);
        (settings.samples, settings.epsilon, settings.precision) = (None, None, Some(PRECISION));
        settings.init = widened(settings.init, deviation);
        settings.families.iter_mut().for_each(|each| each.init = widened(each.init, deviation));
        let estimate = self
            .estimator
            .clone()
            .with_settings(settings)
            .anchored_to(self.train)
            .estimate(self.train)?;
        if estimate.precision()?.is_infinite() {
            return Ok(None);
        }
        let priors = estimate.into_groups(self.train.nrows())?;
        self.squared_move(&LabelGroup::all(&priors, self.pull.ncols())).map(Some)
    }

    /// αᵀKα of one network's circuit, without any bias.
    fn squared_move(&self, groups: &[LabelGroup<'_>]) -> Result<f64> {
        let meter = Meter::new(self.context, Stage::Solve, "the matrices of this solve");
        let mut sum = 0.0;
        for group in groups {
            let prior = group.prior.without_bias();
            let (system, pull) =
                (System::new(prior, &meter)?.on(Side::Rows), group.gather(self.pull));
            let squares: f64 = match system.features() {
                Some(features) => features.moments(pull.as_ref())?.squared_norm_l2(),
                None => {
                    let image = product(prior.train()?.as_ref(), pull.as_ref())?;
                    row_products(pull.as_ref(), image.as_ref()).iter().sum()
                }
            };
            // Each column is a network of its own.
            sum += squares / pull.ncols() as f64;
        }
        Ok(sum)
    }
}

/// The distribution whose variance is larger by the square of this `deviation`.
fn widened(init: Init, deviation: f64) -> Init {
    match init {
        Init::Normal(sigma) => Init::Normal(sigma.hypot(deviation)),
        Init::NormalAbout { mean, sigma } => {
            Init::NormalAbout { mean, sigma: sigma.hypot(deviation) }
        }
        Init::Range { low, high } => {
            let (middle, half) = (low.midpoint(high), (high - low) / 2.0);
            let half = half.hypot(3_f64.sqrt() * deviation);
            Init::Range { low: middle - half, high: middle + half }
        }
        uniform => uniform,
    }
}
