"""Runs the model.pt2 that examples/debugging/model.py wrote, with its custom op in Python."""

import aoti_runner
import numpy as np


def deltas(x: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.diff(x, axis=1))


model = aoti_runner.load("model.pt2", ops={"demo::deltas": deltas})
print(model(np.ones((257, 64), np.float32)).shape)
