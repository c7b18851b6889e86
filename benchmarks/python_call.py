"""Prints the microseconds of each way to call a model from Python, timed in turn.

python -m benchmarks.python_call MODEL INPUTS
"""

import json
import sys
import timeit

import aoti_runner
import torch
import torch._inductor
from safetensors.torch import load_file

_CALLS, _TURNS = 5000, 5


def main() -> None:
    model, loader = aoti_runner.load(sys.argv[1]), torch._inductor.aoti_load_package(sys.argv[1])
    (tensor,) = load_file(sys.argv[2]).values()
    array = tensor.numpy()
    torch.testing.assert_close(model(tensor), loader(tensor))
    callers = {
        "numpy": lambda: model(array),
        "torch": lambda: model(tensor),
        "timeout": lambda: model.run([array], timeout=60),
        "libtorch": lambda: loader(tensor),
    }
    turns = [
        {name: timeit.timeit(call, number=_CALLS) for name, call in callers.items()}
        for _ in range(_TURNS)
    ]
    print(json.dumps({name: min(turn[name] for turn in turns) / _CALLS * 1e6 for name in callers}))


if __name__ == "__main__":
    main()
