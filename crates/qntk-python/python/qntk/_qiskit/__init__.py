"""Qiskit's circuits, observables and neural networks as text.

Qiskit's own exporter renames parameters, reorders qubits and drops brackets. So `circuit` walks the
instructions, `expressions` rebuilds each angle from its operations, and `verification` holds the
result against Qiskit's value and that of `aer`. `networks` takes Qiskit Machine Learning's models
apart.
"""
