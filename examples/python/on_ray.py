"""Scores a dataset with the model.pt2 that export_model.py wrote, and then serves it."""

import json
import urllib.request

import numpy as np
import ray
from aoti_runner import ray_data, ray_serve
from ray import serve

dataset = ray.data.from_numpy(np.ones((1000, 10), np.float32))
scored = ray_data.predict(dataset, "model.pt2", input_columns=["data"])
print(scored.take_all()[0]["output0"])

serve.run(ray_serve.application("model.pt2", input_names=["features"]))
body = json.dumps({"features": [[1.0] * 10]}).encode()
print(json.load(urllib.request.urlopen("http://127.0.0.1:8000", body))["output0"])
serve.shutdown()
