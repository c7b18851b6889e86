"""The model.py with which Triton's Python back end runs a package in libtorch's loader."""

from pathlib import Path
from typing import Any

import torch
import torch._inductor
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        self._model = torch._inductor.aoti_load_package(str(Path(__file__).with_name("model.pt2")))

    def execute(self, requests: list[Any]) -> list[Any]:
        """Joins the requests, as our back end does. The first output is the answer."""
        each_ones = [
            [
                torch.from_dlpack(x.to_dlpack())
                for x in sorted(each.inputs(), key=triton.Tensor.name)
            ]
            for each in requests
        ]
        joined = map(torch.cat, zip(*each_ones, strict=True)) if requests[1:] else each_ones[0]
        output = self._model.loader.boxed_run(list(joined))[0]
        parts = output.split([len(x[0]) for x in each_ones]) if requests[1:] else [output]
        return [
            triton.InferenceResponse([triton.Tensor.from_dlpack("OUTPUT__0", part.contiguous())])
            for part in parts
        ]
