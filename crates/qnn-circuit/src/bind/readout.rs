//! Errors of readout as a change to the observable, which every engine can take.

use std::collections::HashMap;

use pauli::{Observable, PauliSum, PauliWord};

use super::noise::Noise;
use crate::{Channel, Circuit, Operation};

/// An error that favours one outcome doubles a word for each letter. A term may become this many.
const MOST_WORDS: usize = 1 << 8;

/// The observable as the circuit's errors of readout show it, if there are any and that is a short
/// sum of words. Otherwise they stay in the circuit as noise.
pub(super) fn misread(observable: &Observable, circuit: &Circuit) -> Option<Observable> {
    let mut errors: HashMap<usize, Noise> = HashMap::new();
    for instruction in circuit.instructions() {
        if let Operation::Noise(channel @ Channel::Readout { .. }, qubits) = &instruction.operation
        {
            let later = Noise::new(qubits, channel.transfer());
            let both = errors.get(&qubits[0]).and_then(|earlier| earlier.followed_by(&later));
            errors.insert(qubits[0], both.unwrap_or(later));
        }
    }
    if errors.is_empty() {
        return None;
    }
    let observable = observable.written_out(MOST_WORDS.ilog2() as usize).ok()?;
    if !observable.products().is_empty() {
        return None;
    }
    let mut all = Vec::new();
    for term in observable.words().terms() {
        let mut words = vec![term.clone()];
        for error in term.1.support().filter_map(|qubit| errors.get(&qubit)) {
            let images = |(coefficient, word): (f64, PauliWord)| {
                let images = error.images(&word).into_iter();
                images.map(move |(share, image)| (coefficient * share, image))
            };
            words = words.into_iter().flat_map(images).collect();
            if words.len() > MOST_WORDS {
                return None;
            }
        }
        all.extend(words);
    }
    PauliSum::new(all).ok().map(Observable::from)
}
