//! Lists of qubits, such as `0-3,7`.

use qnn_circuit::{AmplitudeFormat, Circuit};

use crate::error::{count, quote};

/// What may follow the qubits of amplitudes.
const COMPLEX: &str = "complex";
const PADDING: &str = "pad=";

/// The qubits of a list, in its order, in a circuit of so many `qubits`. A range includes both its
/// ends, and may count down.
pub(crate) fn read(list: &str, qubits: usize) -> Result<Vec<usize>, String> {
    let (mut register, mut is_named) = (Vec::new(), vec![false; qubits]);
    for item in list.split(',') {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let (Ok(first), Ok(last)) = (first.trim().parse::<usize>(), last.trim().parse()) else {
            return Err(format!("{} is no list of qubits; write one as 0-5 or 4,2,0", quote(list)));
        };
        if first.max(last) >= qubits {
            let (missing, all) = (first.max(last), count(qubits, "qubit"));
            return Err(format!(
                "qubit {missing} does not exist: the circuit has {all}, counted from 0"
            ));
        }
        for step in 0..=first.abs_diff(last) {
            let qubit = if first <= last { first + step } else { first - step };
            if std::mem::replace(&mut is_named[qubit], true) {
                return Err(format!("qubit {qubit} is named twice; name each once"));
            }
            register.push(qubit);
        }
    }
    Ok(register)
}

/// The list that reads back as these qubits.
pub(crate) fn write(register: &[usize]) -> String {
    register.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
}

/// The same for a list of amplitudes, which may be followed by their format.
pub(crate) fn read_amplitudes(
    text: &str,
    qubits: usize,
) -> Result<(Vec<usize>, AmplitudeFormat), String> {
    let (list, words) =
        text.split_at(text.find(char::is_alphabetic).filter(|&at| at > 0).unwrap_or(text.len()));
    let (register, mut format) = (read(list, qubits)?, AmplitudeFormat::default());
    for word in words.split_whitespace() {
        match word.strip_prefix(PADDING).map(str::parse::<f64>) {
            Some(Ok(padding)) if padding.is_finite() => format.padding = padding,
            None if word == COMPLEX => format.is_complex = true,
            _ => {
                return Err(format!(
                    "{} follows the qubits; write `{COMPLEX}`, `{PADDING}0.5`, or both",
                    quote(word)
                ));
            }
        }
    }
    Ok((register, format))
}

/// The text that reads back as the amplitudes of a circuit.
pub(crate) fn write_amplitudes(circuit: &Circuit) -> String {
    let AmplitudeFormat { is_complex, padding } = circuit.amplitude_format();
    let complex = is_complex.then(|| COMPLEX.to_owned());
    let padding = (padding != 0.0).then(|| format!("{PADDING}{padding:?}"));
    let words = [write(circuit.amplitude_qubits())].into_iter().chain(complex).chain(padding);
    Vec::from_iter(words).join(" ")
}
