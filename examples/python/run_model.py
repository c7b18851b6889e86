"""Runs the model.pt2 that export_model.py wrote."""

import aoti_runner
import numpy as np

model = aoti_runner.load("model.pt2")
scores = model(np.ones((3, 10), np.float32))
print(model.signature, scores.shape)
