"""The peer of `figures rf-speed`: the Gram matrix of random ReLU features, by blocks.

Takes the width and the size. Prints wall time, CPU time, peak megabytes and the mean entry over k.
"""

import sys
import time
from pathlib import Path

import numpy as np

BLOCK = 4096


def main(width: int, size: int) -> None:
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((size, size))
    wall, cpu = time.perf_counter(), time.process_time()
    scaled = inputs / np.sqrt(size)
    gram = np.zeros((size, size))
    for start in range(0, width, BLOCK):
        features = scaled @ rng.standard_normal((min(BLOCK, width - start), size)).T
        np.maximum(features, 0.0, out=features)
        gram += features @ features.T  # NumPy sees the symmetry and calls syrk.
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    status = Path("/proc/self/status").read_text().split()
    megabytes = int(status[status.index("VmHWM:") + 1]) * 1024e-6
    print(wall, cpu, megabytes, gram.mean() / width)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
