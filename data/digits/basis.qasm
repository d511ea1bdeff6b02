// One qubit for each of 64 pixels, which are bits, as in train_bits.csv and test_bits.csv.
// The same model as: qntk ansatz brickwork --qubits 64 --depth 4 --encoding basis
OPENQASM 3.0;
include "stdgates.inc";

input array[float[64], 64] x;
input array[float[64], 640] theta;
qubit[64] q;

for int i in [0:63] { rx(pi*x[i]) q[i]; }

for int layer in [0:4] {
  for int i in [0:63] {
    ry(theta[128*layer + 2*i]) q[i];
    rz(theta[128*layer + 2*i + 1]) q[i];
  }
  if (layer < 4) {
    for int i in [layer % 2:2:62] { cx q[i], q[i + 1]; }
  }
}
