// One qubit for each of 64 pixels, which are grey levels from 0 to 16, as in train.csv and test.csv.
// The same model as: qntk ansatz brickwork --qubits 64 --depth 3 --scale pi/32
OPENQASM 3.0;
include "stdgates.inc";

input array[float[64], 64] x;
input array[float[64], 512] theta;
qubit[64] q;

for int i in [0:63] { ry(pi*x[i]/32) q[i]; }

for int layer in [0:3] {
  for int i in [0:63] {
    ry(theta[128*layer + 2*i]) q[i];
    rz(theta[128*layer + 2*i + 1]) q[i];
  }
  if (layer < 3) {
    for int i in [layer % 2:2:62] { cx q[i], q[i + 1]; }
  }
}
