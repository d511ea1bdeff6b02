"""PennyLane's QNodes and operators as text.

A QNode's own OpenQASM export holds only numbers. So `qnode` calls its function on the `symbols`
for x and the weights, under the `patches` that those need. `tapes` makes one circuit of what this
records, `operators` writes that, and `layer` reads the outputs. `verification` holds the result
against the QNode's value, from a call or a `simulation`.
"""
