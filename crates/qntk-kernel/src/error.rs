/// Sizes are reckoned in floats, since those that are refused may overflow any integer.
const GB_PER_ENTRY: f64 = size_of::<f64>() as f64 / 1e9;

/// Why a kernel could not be evaluated or decomposed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two sizes that must agree do not.
    #[error("{what}: expected {expected}, found {found}")]
    #[non_exhaustive]
    Shape {
        /// The size in question.
        what: &'static str,
        /// The size that the other arguments call for.
        expected: usize,
        /// The size given.
        found: usize,
    },
    /// A matrix holds NaN or an infinity.
    #[error(
        "{what} has no finite value at row {row}, column {column} (from 0); \
         remove the value, or scale the numbers down if they overflow"
    )]
    #[non_exhaustive]
    NotFinite {
        /// The matrix.
        what: &'static str,
        /// The row, from 0.
        row: usize,
        /// The column, from 0.
        column: usize,
    },
    /// A Gram matrix differs from its transpose by more than rounding.
    #[error(
        "the Gram matrix is not symmetric at row {row}, column {column} (from 0); check the kernel"
    )]
    #[non_exhaustive]
    NotSymmetric {
        /// The row, from 0.
        row: usize,
        /// The column, from 0.
        column: usize,
    },
    /// A Gram matrix has an eigenvalue that is negative by more than rounding.
    #[error(
        "the Gram matrix has the eigenvalue {0:e}, so it is not positive semidefinite; check the kernel"
    )]
    NotPositive(f64),
    /// A setting is outside its range.
    #[error("the {name} is {value}, but it must be {range}")]
    #[non_exhaustive]
    Setting {
        /// The setting.
        name: &'static str,
        /// The value given.
        value: f64,
        /// The values allowed.
        range: &'static str,
    },
    /// A setting that is one of several names is none of them.
    #[error("`{text}` is no {what}; choose one of {}", names.join(", "))]
    #[non_exhaustive]
    Name {
        /// The setting.
        what: &'static str,
        /// The text given.
        text: String,
        /// The names allowed.
        names: &'static [&'static str],
    },
    /// A matrix would pass [`dense::MAX_ENTRIES`](crate::dense::MAX_ENTRIES).
    #[error(
        "a {rows} × {columns} matrix needs {:.1} GB, and the limit for one matrix is 2.1 GB; use fewer rows",
        *rows as f64 * *columns as f64 * GB_PER_ENTRY
    )]
    #[non_exhaustive]
    TooLarge {
        /// The rows asked for.
        rows: usize,
        /// The columns asked for.
        columns: usize,
    },
    /// The eigensolver gave up.
    #[error("the eigenvalues did not converge; scale the kernel to entries near 1")]
    NoConvergence,
    /// The kernel's own error. Downcast it to get at the details.
    #[error(transparent)]
    Kernel(Box<dyn std::error::Error + Send + Sync>),
    /// The system has too little memory, or grants the process too little.
    #[error(
        "the system does not grant another {:.0} MB of memory; use fewer rows, or lower the \
         setting `memory` to what the process may have",
        *bytes as f64 / 1e6
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes asked for.
        bytes: u64,
    },
    /// A step of the work would not fit in the memory budget.
    #[error(
        "{what} need {}, more than the memory budget of {}; {}, or pass the setting `memory = {}`",
        size(*needed), size(*budget), less_work(*samples), Self::memory_setting(*needed)
    )]
    #[non_exhaustive]
    Memory {
        /// What takes the memory.
        what: &'static str,
        /// The bytes needed, with all that is held beside it.
        needed: u64,
        /// The budget.
        budget: u64,
        /// A number of samples that fits, where those are what takes the memory.
        samples: Option<u64>,
    },
    /// A smaller pool of threads could not be started.
    #[error("cannot start threads ({0}); lower the setting `threads`")]
    Threads(rayon::ThreadPoolBuildError),
    /// The progress callback asked to stop.
    #[error("the work was cancelled")]
    Cancelled,
}

impl Error {
    /// Wraps the error of a [`Kernel`](crate::Kernel) from another crate.
    pub fn kernel(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Kernel(error.into())
    }

    /// A value for the setting `memory` that holds so many `bytes`: two digits, rounded up, and a unit.
    pub fn memory_setting(bytes: u64) -> String {
        let step = 10u64.pow(bytes.max(10).ilog10() - 1);
        let rounded = bytes.div_ceil(step) as f64 * step as f64;
        let larger =
            [(1e12, "T"), (1e9, "G"), (1e6, "M")].into_iter().find(|unit| rounded >= unit.0);
        let (unit, name) = larger.unwrap_or((1e3, "k"));
        format!("{}{name}", rounded / unit)
    }

    /// Checks that a size is the expected one.
    ///
    /// # Errors
    /// [`Error::Shape`] if it is not.
    pub fn check_shape(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Shape { what, expected, found }) }
    }

    /// Checks that there are as many of something as are `needed`, or more.
    ///
    /// # Errors
    /// [`Error::Shape`] if there are fewer.
    pub fn check_enough(what: &'static str, needed: usize, found: usize) -> Result<(), Self> {
        Self::check_shape(what, needed, found.min(needed))
    }

    /// Checks that a setting is `valid`. `range` completes the sentence "it must be".
    ///
    /// # Errors
    /// [`Error::Setting`] if it is not.
    pub fn check_setting(
        name: &'static str,
        value: f64,
        valid: bool,
        range: &'static str,
    ) -> Result<(), Self> {
        if valid { Ok(()) } else { Err(Self::Setting { name, value, range }) }
    }
}

fn size(bytes: u64) -> bytesize::Display {
    bytesize::ByteSize(bytes).display().si()
}

fn less_work(samples: Option<u64>) -> String {
    samples.map_or("use fewer".into(), |samples| format!("pass the setting `samples = {samples}`"))
}
