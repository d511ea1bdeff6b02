"""Stim as a peer: one run of a circuit, Algorithm 1 as printed, and its Pauli algebra."""

import functools
import itertools
import math
import timeit
from typing import Any

import numpy as np
import stim
from protocol import Model, RefusalError, Step, Vector, angle, sample_kernel, serve

QUARTER = math.pi / 2
RENAMED = {"sdg": "S_DAG", "sx": "SQRT_X", "sxdg": "SQRT_X_DAG", "id": "I", "dcx": "SWAPCX"}


def version() -> str:
    return f"Stim {stim.__version__}"


def quarter_turns(radians: float) -> int:
    turns = round(radians / QUARTER)
    if abs(radians - turns * QUARTER) > 1e-9:
        raise RefusalError(f"it cannot rotate by {radians}, which is no multiple of π/2")
    return turns % 4


def text(step: Step, turns: int) -> str:
    """The step in Stim's format, in the cheapest gates that Stim has for it."""
    if step["gate"] == "ecr":
        a, b = step["qubits"]
        return f"S {a}\nSQRT_X {b}\nCX {a} {b}\nX {a}\n"
    if step["gate"] is not None:
        name = RENAMED.get(step["gate"], step["gate"].upper())
        return f"{name} {' '.join(map(str, step['qubits']))}\n"
    if turns == 0 or not step["axis"]:
        return ""
    if turns == 2:
        return "".join(f"{letter} {qubit}\n" for qubit, letter in step["axis"])
    dagger = "_DAG" if turns == 3 else ""
    if len(step["axis"]) == 1:
        ((qubit, letter),) = step["axis"]
        return f"SQRT_{letter}{dagger} {qubit}\n"
    return f"SPP{dagger} {'*'.join(f'{letter}{qubit}' for qubit, letter in step['axis'])}\n"


def turns_at(model: Model, row: int, theta: Vector) -> list[int]:
    steps = model["steps"]
    return [0 if step["gate"] else quarter_turns(angle(step, row, theta)) for step in steps]


def scales(model: Model) -> Vector:
    """The factor of each parameter in its one rotation."""
    pairs = [pair for step in model["steps"] for pair in step["parameters"]]
    if len(dict(pairs)) < len(pairs) or any(s != round(s) or s == 0 for _, s in pairs):
        raise RefusalError("Algorithm 1 needs each parameter in one rotation, times a whole number")
    factors = np.ones(model["parameters"])
    for index, scale in pairs:
        factors[index] = scale
    return factors


def clifford_point(factors: Vector, rng: np.random.Generator) -> Vector:
    return np.asarray(rng.integers(4, size=len(factors)) * QUARTER / factors)


def run_once(model: Model) -> float:
    """Seconds for a new TableauSimulator to run the parsed circuit: the best of five averages."""
    theta = clifford_point(scales(model), np.random.default_rng(0))
    circuit = stim.Circuit("".join(map(text, model["steps"], turns_at(model, 0, theta))))
    timer = timeit.Timer(lambda: stim.TableauSimulator(seed=0).do_circuit(circuit))
    runs, _ = timer.autorange()
    return min(timer.repeat(5, runs)) / runs


def kernel(model: Model, seconds: float, least: int) -> dict[str, Any]:
    """Algorithm 1 as printed: two runs for each parameter, input and sample."""
    steps, factors, rng = model["steps"], scales(model), np.random.default_rng(0)
    terms = [(c, stim.PauliString(dict(word))) for c, word in model["terms"]]

    def value(*parts: stim.Circuit) -> float:
        simulator = stim.TableauSimulator(seed=0)
        for part in parts:
            simulator.do_circuit(part)
        return float(sum(c * simulator.peek_observable_expectation(p) for c, p in terms))

    def gradient(row: int, theta: Vector) -> Vector:
        turns = turns_at(model, row, theta)
        gates = [stim.Circuit(text(step, k)) for step, k in zip(steps, turns, strict=True)]
        before = itertools.accumulate(gates, initial=stim.Circuit())
        after = list(itertools.accumulate(gates[::-1], lambda a, b: b + a, initial=stim.Circuit()))
        result = np.zeros(len(theta))
        for step, k, head, tail in zip(steps, turns, before, after[-2::-1], strict=False):
            for index, scale in step["parameters"]:
                up, down = (stim.Circuit(text(step, (k + shift) % 4)) for shift in (1, -1))
                result[index] = scale * (value(head, up, tail) - value(head, down, tail)) / 2
        return result

    def jacobian(theta: Vector) -> Vector:
        return np.array([gradient(row, theta) for row in range(model["rows"])])

    return sample_kernel(lambda: clifford_point(factors, rng), jacobian, seconds, least)


def product(qubits: int, runs: int) -> float:
    """Seconds for `runs` products in place."""
    names = {"left": stim.PauliString.random(qubits), "right": stim.PauliString.random(qubits)}
    return timeit.timeit("p *= right", "p = left", number=runs, globals=names)


@functools.cache
def random_tableau(qubits: int) -> stim.Tableau:
    return stim.Tableau.random(qubits)


def conjugation(qubits: int, runs: int) -> float:
    """Seconds for `runs` images of a dense string under a dense tableau."""
    names = {"tableau": random_tableau(qubits), "string": stim.PauliString.random(qubits)}
    return timeit.timeit("tableau(string)", number=runs, globals=names)


if __name__ == "__main__":
    serve(version, run_once, kernel, product, conjugation)
