/// How [`read_circuit`](crate::read_circuit) tells data from trainable parameters.
#[derive(Clone, Debug, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Options {
    /// The family of `input` symbols that holds data. All others are trainable.
    ///
    /// The default, `x`, covers `x`, `x3`, `x_3`, `_x_3_` and `x[3]`.
    #[setters(into)]
    pub data: String,
    /// Whether each `rx`, `ry` or `rz` whose angle is a number, and no multiple of π/2, gets a new
    /// parameter in its place. This is for exports that hold only numbers. The default is `false`.
    ///
    /// A rotation in a loop or in a gate of the file's own gets one each time that it is applied.
    /// Standard gates such as `rzz` and `ecr` stay fixed, even where the file defines them by `rz`.
    pub train_rotations: bool,
    /// Whether `train_rotations` also leaves the multiples of π/4 fixed, which come of T, H and
    /// Toffoli gates that an exporter has taken apart. The default is `false`.
    pub keep_t_angles: bool,
    /// The qubits that start in the state whose amplitudes are the input row, as a list such as
    /// `0-5` or `4,2,0`. See [`Circuit::amplitudes`](qnn_circuit::Circuit::amplitudes).
    ///
    /// The words `complex` and `pad=0.5` may follow, for another [format](qnn_circuit::AmplitudeFormat).
    /// A file can say the same by the line `pragma qntk amplitudes 0-5`.
    #[setters(into)]
    pub amplitudes: Option<String>,
    /// Noise after gates, each as `CHANNEL` or `CHANNEL@GATES`, in the order in which they act.
    ///
    /// CHANNEL is the text of a [`Channel`](qnn_circuit::Channel). GATES is `2q`, the default, for
    /// the built-in gates on two or more qubits; `1q` for the others; or names such as `cx,ecr`.
    /// Errors of readout take no GATES, and act on every qubit at the end.
    ///
    /// A file can place a channel itself, by a line such as `pragma qntk noise damping:0.1 0,1`.
    #[setters(skip)]
    pub noise: Vec<String>,
    /// Whether the text is from [`write_circuit`](crate::write_circuit). Each gate that it defines then comes back
    /// as the one operation that was written, and not as the gates of its definition.
    #[doc(hidden)]
    pub is_own_text: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            data: "x".into(),
            train_rotations: false,
            keep_t_angles: false,
            amplitudes: None,
            noise: Vec::new(),
            is_own_text: false,
        }
    }
}

impl Options {
    /// Adds to the [`noise`](Self::noise).
    #[must_use]
    pub fn with_noise(mut self, noise: impl Into<String>) -> Self {
        self.noise.push(noise.into());
        self
    }
}
