//! The order in which a path meets the steps of its cone.

use qnn_circuit::bound::{CliffordStep, CliffordView};

#[derive(Clone, Copy)]
pub(super) enum Event<'v, 'a> {
    Step {
        index: usize,
        step: &'v CliffordStep<'a>,
    },
    /// No earlier step acts on this qubit.
    Finish(usize),
}

/// Orders a cone's steps so that qubits finish one after another, as early as they can. Paths
/// that cannot be seen then end early, and an exact table stays small.
pub(super) fn schedule<'v, 'a>(view: &'v CliffordView<'a>, term: usize) -> Vec<Event<'v, 'a>> {
    let (bound, cone) = (view.bound(), &view.bound().cones()[term]);
    // For each step of the cone, the steps that must come before it on the way back.
    let mut steps = Vec::with_capacity(cone.steps().len());
    steps.extend(view.cone(term));
    let local = |qubit: usize| cone.qubits().partition_point(|&other| other < qubit);
    let mut last = vec![None; cone.qubits().len()];
    let needs: Vec<smallvec::SmallVec<[usize; 2]>> = (steps.iter().enumerate())
        .map(|(place, &(index, _))| {
            bound.steps()[index]
                .qubits()
                .filter_map(|qubit| last[local(qubit)].replace(place))
                .collect()
        })
        .collect();

    let finishing = |order: &mut dyn Iterator<Item = usize>| {
        let (mut events, mut done) = (Vec::new(), vec![false; steps.len()]);
        let mut waited = 0;
        for qubit in order {
            let mut stack: Vec<usize> = last[qubit].into_iter().collect();
            while let Some(&place) = stack.last() {
                if let Some(&needed) = needs[place].iter().find(|&&needed| !done[needed]) {
                    stack.push(needed);
                    continue;
                }
                if !std::mem::replace(&mut done[place], true) {
                    let (index, step) = steps[place];
                    events.push(Event::Step { index, step });
                }
                stack.pop();
            }
            events.push(Event::Finish(cone.qubits()[qubit]));
            waited += events.len();
        }
        Order { waited, events }
    };
    let (up, down) = (finishing(&mut (0..last.len())), finishing(&mut (0..last.len()).rev()));
    if up.waited <= down.waited { up.events } else { down.events }
}

struct Order<'v, 'a> {
    /// The events before each qubit finishes, added up over the qubits.
    waited: usize,
    events: Vec<Event<'v, 'a>>,
}
