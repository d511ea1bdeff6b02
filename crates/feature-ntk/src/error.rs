/// Why a model could not be built, trained or audited.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Gram matrix has no inverse, even with the ridge given.
    #[error(
        "the kernel of the {rows} training rows has rank {rank}, so it cannot be inverted; \
         add a ridge, such as the setting `ridge = {suggestion:.0e}`, or remove repeated rows"
    )]
    #[non_exhaustive]
    Singular {
        /// The rank of the Gram matrix.
        rank: usize,
        /// The number of training rows.
        rows: usize,
        /// A ridge that is small for this kernel, and well above its rounding.
        suggestion: f64,
    },
    /// There are too few rows for the job.
    #[error("{job} needs {least} or more rows, and has {found}")]
    #[non_exhaustive]
    TooFewRows {
        /// What was asked for.
        job: &'static str,
        /// The rows that it needs.
        least: usize,
        /// The rows given.
        found: usize,
    },
    /// A text does not name what it should.
    #[error("cannot read {text:?} as {what}; write {expected}")]
    #[non_exhaustive]
    Syntax {
        /// What the text should name.
        what: &'static str,
        /// The text.
        text: String,
        /// The forms allowed.
        expected: &'static str,
    },
    /// A row or column is past the last.
    #[error("there is no {what} {index}: there are {count}, counted from 0")]
    #[non_exhaustive]
    OutOfRange {
        /// What is counted.
        what: &'static str,
        /// The position asked for.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// An activation does not suit the job.
    #[error("the activation {name} {problem}")]
    #[non_exhaustive]
    Activation {
        /// Its name.
        name: String,
        /// The cause and the way out.
        problem: &'static str,
    },
    /// Random features were asked to start from the hidden weights.
    #[error("only NTK features can start from the weights; start random features from zero")]
    Start,
    /// Bytes do not follow their file format.
    #[error("cannot read the {what}: {problem}")]
    #[non_exhaustive]
    Format {
        /// What the bytes should hold.
        what: &'static str,
        /// The cause and the way out.
        problem: String,
    },
    /// A fault in a shape, a value or a setting, or the kernel's own error.
    #[error(transparent)]
    Kernel(#[from] qntk_kernel::Error),
}

impl Error {
    pub(crate) fn check_rows(job: &'static str, least: usize, found: usize) -> Result<(), Self> {
        if found >= least { Ok(()) } else { Err(Self::TooFewRows { job, least, found }) }
    }

    pub(crate) fn check_index(what: &'static str, index: usize, count: usize) -> Result<(), Self> {
        if index < count { Ok(()) } else { Err(Self::OutOfRange { what, index, count }) }
    }

    /// Checks a size that must be at least 1, and fit in a matrix.
    pub(crate) fn check_count(name: &'static str, count: usize) -> Result<(), Self> {
        let valid = (1..=qntk_kernel::dense::MAX_ENTRIES).contains(&count);
        Ok(qntk_kernel::Error::check_setting(name, count as f64, valid, "from 1 to 2^28")?)
    }

    pub(crate) fn syntax(what: &'static str, text: &str, expected: &'static str) -> Self {
        Self::Syntax { what, text: text.into(), expected }
    }
}
