//! The order in which a sum meets the gates, which decides how long it gets.
//!
//! A gate that cannot grow the sum runs as early as it can. One that can grow it waits until a
//! qubit needs it in order to finish, and qubits finish one after another along the register. Gates
//! that commute may pass one another.

use smallvec::SmallVec;

use super::gates::Gate;

/// The same gates, given latest first, in the order of the better direction along the register.
pub(super) fn order(gates: Vec<Gate>, qubits: usize) -> Vec<Gate> {
    let up = Scheduler::new(&gates, qubits).finish_all(0..qubits);
    let down = Scheduler::new(&gates, qubits).finish_all((0..qubits).rev());
    let best = if up.waited <= down.waited { up.order } else { down.order };
    let mut gates: Vec<Option<Gate>> = gates.into_iter().map(Some).collect();
    best.into_iter().filter_map(|gate| gates[gate].take()).collect()
}

/// The gates on one qubit, latest first, in runs whose gates commute on this qubit.
#[derive(Clone, Default)]
struct Wire {
    runs: Vec<Run>,
    /// The first run with a gate that has not run.
    front: usize,
}

#[derive(Clone, Default)]
struct Run {
    gates: SmallVec<[usize; 2]>,
    left: usize,
}

struct Schedule {
    order: Vec<usize>,
    /// The gates that run before each qubit finishes, added up over the qubits.
    waited: usize,
}

struct Scheduler<'a> {
    gates: &'a [Gate],
    wires: Vec<Wire>,
    /// For each gate and each of its legs, its run on that wire.
    runs: Vec<SmallVec<[usize; 2]>>,
    done: Vec<bool>,
    order: Vec<usize>,
}

impl<'a> Scheduler<'a> {
    fn new(gates: &'a [Gate], qubits: usize) -> Self {
        let (mut wires, mut letters) = (vec![Wire::default(); qubits], vec![None; qubits]);
        let mut runs = vec![SmallVec::new(); gates.len()];
        for (number, gate) in gates.iter().enumerate() {
            for leg in &gate.legs {
                let wire = &mut wires[leg.qubit].runs;
                if leg.letter.is_none() || leg.letter != letters[leg.qubit] {
                    wire.push(Run::default());
                }
                letters[leg.qubit] = leg.letter;
                let last = wire.len() - 1;
                wire[last].gates.push(number);
                wire[last].left += 1;
                runs[number].push(last);
            }
        }
        Self { gates, wires, runs, done: vec![false; gates.len()], order: Vec::new() }
    }

    fn finish_all(mut self, qubits: impl Iterator<Item = usize>) -> Schedule {
        for gate in 0..self.gates.len() {
            if !self.gates[gate].can_grow && self.is_ready(gate) {
                self.run(gate);
            }
        }
        let mut waited = 0;
        for qubit in qubits {
            let end = self.wires[qubit].runs.len();
            while let Some(gate) = self.next_on(qubit, end, false) {
                self.reach(gate);
            }
            while let Some(gate) = self.next_on(qubit, end, true) {
                self.run(gate);
            }
            waited += self.order.len();
        }
        Schedule { order: self.order, waited }
    }

    /// A *loose* gate can grow the sum, and needs nothing but its own wire. It runs at the last
    /// moment, so that the sum is not left grown while other work is done.
    fn is_loose(&self, gate: usize) -> bool {
        self.gates[gate].can_grow && self.gates[gate].legs.len() == 1
    }

    fn legs(&self, gate: usize) -> impl Iterator<Item = (usize, usize)> {
        self.gates[gate].legs.iter().map(|leg| leg.qubit).zip(self.runs[gate].iter().copied())
    }

    fn is_ready(&self, gate: usize) -> bool {
        !self.done[gate] && self.legs(gate).all(|(qubit, run)| self.wires[qubit].front == run)
    }

    /// The first gate left on a wire before the run `end` that is `loose`, or that is not.
    fn next_on(&self, qubit: usize, end: usize, loose: bool) -> Option<usize> {
        let wire = &self.wires[qubit];
        let mut gates = wire.runs.get(wire.front..end)?.iter().flat_map(|run| &run.gates).copied();
        gates.find(|&gate| !self.done[gate] && self.is_loose(gate) == loose)
    }

    /// Runs a gate, and before it all that it needs, with the loose gates last.
    fn reach(&mut self, goal: usize) {
        let mut stack = vec![goal];
        while let Some(&gate) = stack.last() {
            let before =
                |loose| self.legs(gate).find_map(|(qubit, run)| self.next_on(qubit, run, loose));
            if self.done[gate] {
                stack.pop();
            } else if let Some(needed) = before(false) {
                stack.push(needed);
            } else {
                self.run(before(true).unwrap_or(gate));
            }
        }
    }

    /// Runs a gate that is ready, and then all that follows from it without growing the sum.
    fn run(&mut self, gate: usize) {
        let mut stack = vec![gate];
        while let Some(gate) = stack.pop() {
            if !self.is_ready(gate) {
                continue;
            }
            self.done[gate] = true;
            self.order.push(gate);
            for leg in &self.gates[gate].legs {
                let wire = &mut self.wires[leg.qubit];
                let front = wire.front;
                wire.runs[front].left -= 1;
                if wire.runs[front].left == 0 {
                    wire.front += 1;
                    let next = wire.runs.get(front + 1).into_iter().flat_map(|run| &run.gates);
                    stack.extend(next.filter(|&&next| !self.gates[next].can_grow));
                } else if self.gates[gate].can_grow
                    && self.next_on(leg.qubit, front + 1, false).is_none()
                {
                    // The sum has grown on this qubit already, and only loose gates stand before
                    // those that can shrink it again.
                    stack.extend(self.next_on(leg.qubit, front + 1, true));
                }
            }
        }
    }
}
