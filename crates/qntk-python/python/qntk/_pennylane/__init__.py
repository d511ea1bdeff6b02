"""PennyLane's QNodes and operators as text.

A QNode's own OpenQASM export holds only numbers. So `qnode` calls its function on the `symbols`
for x and the weights, `operators` writes the tape that this records, `layer` reads the outputs,
and `verification` holds the result against the QNode's value, from a call or a `simulation`.
"""
