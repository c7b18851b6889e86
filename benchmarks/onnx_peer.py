"""Measures a runtime that reads ONNX, as libtorch_peer.cc measures libtorch.

Usage: python -m benchmarks.onnx_peer RUNTIME MODEL THREADS ITERATIONS INPUTS
With 0 iterations, it runs once and writes the outputs' bytes to standard output.
"""

import json
import sys
import time
from collections.abc import Callable
from statistics import median_low
from typing import Any

from safetensors.numpy import load_file

from benchmarks import peer_packages

WARM_UP_US = 200e3  # The default of `aoti bench`.

Run = Callable[[], list[Any]]


def _open_onnx_runtime(path: str, threads: int, inputs: list[Any]) -> Run:
    onnxruntime = peer_packages.import_onnx()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    feed = {slot.name: value for slot, value in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feed)


def _open_openvino(path: str, threads: int, inputs: list[Any]) -> Run:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",  # Or it would use bfloat16 where it can.
    }
    model = peer_packages.import_openvino().Core().compile_model(path, "CPU", settings)
    request = model.create_infer_request()
    return lambda: list(request.infer(inputs, share_inputs=True, share_outputs=True).values())


def main() -> None:
    runtime, path, threads, iterations, inputs_path = sys.argv[1:]
    tensors = load_file(inputs_path)
    open_model = {"ONNX Runtime": _open_onnx_runtime, "OpenVINO": _open_openvino}[runtime]
    run = open_model(path, int(threads), [tensors[f"input{i}"] for i in range(len(tensors))])

    outputs = run()
    if int(iterations) == 0:
        sys.stdout.buffer.writelines(output.tobytes() for output in outputs)
        return

    def time_run() -> float:
        start = time.perf_counter()
        run()
        return (time.perf_counter() - start) * 1e6

    elapsed_us = 0.0
    while elapsed_us < WARM_UP_US:
        elapsed_us += time_run()
    print(json.dumps({"p50_us": median_low(time_run() for _ in range(int(iterations)))}))


if __name__ == "__main__":
    main()
