//! The layer of each parameter. A new one begins after entangling gates.

use qnn_circuit::Bound;
use qnn_circuit::bound::Step;

/// A file that is written layer by layer keeps its layers, also where a qubit sits out a round of
/// entangling gates. Any other order is sorted into as few layers as its wires allow.
pub(crate) fn of_parameters(bound: &Bound) -> Vec<usize> {
    let [as_written, fewest] = [layers_on(bound, |_| 0), layers_on(bound, |qubit| qubit)];
    if as_written.iter().max() == fewest.iter().max() { as_written } else { fewest }
}

/// The layers, if the qubits of one `track` must keep in step.
fn layers_on(bound: &Bound, track: fn(usize) -> usize) -> Vec<usize> {
    // For each track, the layer of its next rotation, and whether that layer has begun.
    let mut tracks = vec![(0, false); bound.qubits()];
    let mut layers = vec![None; bound.parameters()];
    for step in bound.steps().iter().filter(|step| !matches!(step, Step::Noise(_))) {
        let (layer, begun) =
            step.qubits().map(|qubit| tracks[track(qubit)]).max().unwrap_or_default();
        let after = match step.is_trainable() {
            true => {
                step.parameters().for_each(|parameter| _ = layers[parameter].get_or_insert(layer));
                (layer, true)
            }
            false if step.qubits().count() > 1 => (layer + usize::from(begun), false),
            false => continue,
        };
        step.qubits().for_each(|qubit| tracks[track(qubit)] = after);
    }
    layers.into_iter().map(Option::unwrap_or_default).collect()
}
