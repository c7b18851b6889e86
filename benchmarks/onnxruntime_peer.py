"""Measures ONNX Runtime as libtorch_peer.cc measures libtorch.

Usage: python -m benchmarks.onnxruntime_peer MODEL THREADS ITERATIONS INPUTS
With 0 iterations, it runs once and writes the outputs' bytes to standard output.
"""

import importlib
import json
import sys
import time
from statistics import median_low
from typing import Any

from safetensors.numpy import load_file

from benchmarks import onnx_packages

WARM_UP_US = 200e3  # The default of `aoti bench`.


def _open(path: str, threads: int) -> Any:
    onnx_packages.make_importable()
    onnxruntime = importlib.import_module("onnxruntime")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def main() -> None:
    path, threads, iterations, inputs_path = sys.argv[1:]
    session = _open(path, int(threads))
    tensors = load_file(inputs_path)
    inputs = {slot.name: tensors[f"input{i}"] for i, slot in enumerate(session.get_inputs())}

    outputs = session.run(None, inputs)
    if int(iterations) == 0:
        sys.stdout.buffer.writelines(output.tobytes() for output in outputs)
        return

    def time_run() -> float:
        start = time.perf_counter()
        session.run(None, inputs)
        return (time.perf_counter() - start) * 1e6

    elapsed_us = 0.0
    while elapsed_us < WARM_UP_US:
        elapsed_us += time_run()
    print(json.dumps({"p50_us": median_low(time_run() for _ in range(int(iterations)))}))


if __name__ == "__main__":
    main()
