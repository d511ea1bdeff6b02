//! A trainable rotation as a sum of branches.
//!
//! Write its angle as μ + δ, with δ symmetric about zero. Then 1, cos δ − E cos δ and sin δ are
//! orthogonal, and each multiplies one fixed map of the sum.

use qnn_circuit::Distribution;
use qnn_circuit::bound::sin_cos;
use qnn_circuit::distribution::Moments;

/// How much a marked walk counts when walks are chosen, beside one that is not marked. A path of
/// degree d has d marked ones, and degrees are about ten.
pub(super) const MARKED_SHARE: f64 = 0.125;

/// Branches off the mean are favoured until a walk takes so many of them on average.
const SIDE_BRANCHES: f64 = 0.25;

/// No branch is favoured by more than this factor, so that products of them stay finite.
const MOST_FAVOUR: f64 = 1e12;

/// The map C + A → `commuting`·C + `cos`·A + `sin`·iGA.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    pub(super) commuting: f64,
    pub(super) cos: f64,
    pub(super) sin: f64,
    /// Whether it is the mean rotation, or the derivative of that.
    pub(super) is_mean: bool,
    pub(super) is_marked: bool,
    /// How much of the squared norm of A counts towards choosing it.
    pub(super) share: f64,
    /// How many times more that is than its due.
    pub(super) favour: f64,
}

/// All branches of one rotation: the mean one first, and the marked ones last.
#[derive(Debug)]
pub(super) struct Branches {
    pub(super) parameter: usize,
    pub(super) all: Vec<Branch>,
    /// s², if the angle is uniform over whole turns. Each branch but the mean then adds it to the
    /// degree, and there are no marked ones. Otherwise it is zero.
    pub(super) degree: f64,
}

impl Branches {
    /// The branches of a rotation by `scale`·θ + `offset`, of which a walk meets up to so `many`.
    ///
    /// With small angles nearly all walks would keep to the mean branches, where a state of bits may
    /// see none of them. So the others are favoured.
    pub(super) fn new(
        parameter: usize,
        distribution: Distribution,
        [scale, offset]: [f64; 2],
        many: usize,
    ) -> Self {
        let moments = distribution.spread.moments(scale);
        let is_uniform = moments == Moments::FULL_TURN;
        let (sin, cos) =
            sin_cos(if is_uniform { 0.0 } else { scale * distribution.centre + offset });
        let due = if is_uniform { 1.0 } else { moments.variance_sin * many as f64 };
        let favour = (SIDE_BRANCHES / due).clamp(1.0, MOST_FAVOUR);
        let branch = |commuting: f64, length: f64, [cos, sin]: [f64; 2], favour: f64| Branch {
            commuting,
            cos: length * cos,
            sin: length * sin,
            is_mean: commuting != 0.0,
            is_marked: false,
            share: favour * length * length,
            favour,
        };
        let mut all = vec![
            branch(1.0, moments.mean_cos, [cos, sin], 1.0),
            branch(0.0, moments.variance_cos.sqrt(), [cos, sin], favour * favour),
            branch(0.0, moments.variance_sin.sqrt(), [-sin, cos], favour),
        ];
        let derivative = |branch: &Branch| Branch {
            commuting: 0.0,
            cos: -scale * branch.sin,
            sin: scale * branch.cos,
            is_mean: branch.is_mean,
            is_marked: true,
            share: MARKED_SHARE * scale * scale * branch.share,
            favour: branch.favour,
        };
        if !is_uniform {
            all.extend(Vec::from_iter(all.iter().map(derivative)));
        }
        all.retain(|branch| branch.commuting != 0.0 || branch.share > 0.0);
        Self { parameter, all, degree: if is_uniform { scale * scale } else { 0.0 } }
    }

    pub(super) fn mean(&self) -> &Branch {
        &self.all[0]
    }

    /// Whether a branch can make two words of one. None does about a Clifford angle.
    pub(super) fn can_grow(&self) -> bool {
        self.all.iter().any(|branch| branch.cos != 0.0 && branch.sin != 0.0)
    }
}
