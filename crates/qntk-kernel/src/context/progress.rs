/// How far the work has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What the work is for. The counts start anew in each stage, and with each method.
    pub stage: Stage,
    /// The name of the method at work, if one is. A job may try several.
    pub method: Option<&'static str>,
    /// The samples taken, the steps of training, or the finished parts of other work.
    pub done: u64,
    /// How many there are to do, as far as is known.
    pub total: u64,
    /// Whether `total` is only a limit, so that the work ends as soon as it has its result.
    pub may_end_sooner: bool,
    /// With an epsilon, after the first samples: how many it will need.
    pub expected_total: Option<u64>,
    /// The seconds that the rest should take, by a count of its operations. It stands in for a
    /// measured rate while one long step is under way, and may be off severalfold.
    pub expected_seconds: Option<f64>,
    /// If groups of outputs are taken one after another, the one that the counts are of.
    pub group: Option<Group>,
}

/// One of the groups of outputs that a job takes in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// Its number, from 0.
    pub number: usize,
    /// How many there are.
    pub count: usize,
}

/// A part of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// A method estimates the kernel.
    Kernel,
    /// A method estimates the gradient variances.
    #[strum(to_string = "gradient variances")]
    Variances,
    /// The matrices are formed from an estimate.
    Matrices,
    /// The trained network is solved for.
    Solve,
    /// A trained model is audited.
    Audit,
    /// A real network is evaluated.
    Simulation,
    /// Real networks are trained.
    Training,
    /// Several candidates are scored. It counts their operations.
    Comparison,
    /// A front end writes a large result.
    Output,
}

impl Progress {
    /// So many parts are `done` of a stage's `total`.
    pub fn new(stage: Stage, done: u64, total: u64) -> Self {
        Self {
            stage,
            method: None,
            done,
            total,
            may_end_sooner: matches!(
                stage,
                Stage::Simulation | Stage::Training | Stage::Comparison
            ),
            expected_total: None,
            expected_seconds: None,
            group: None,
        }
    }
}
