"""Sends one request to the model of docs/triton.md: python client.py [HOST:PORT]."""

import sys

import numpy as np
import tritonclient.http as triton

address = sys.argv[1] if sys.argv[1:] else "127.0.0.1:8000"
client = triton.InferenceServerClient(address)
features = triton.InferInput("input", [3, 10], "FP32")
features.set_data_from_numpy(np.ones((3, 10), np.float32))
scores = client.infer("scorer", [features]).as_numpy("output0")
print(scores.shape)
