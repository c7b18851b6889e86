"""A model behind HTTP on Ray Serve, with request batching. Needs the extra `ray`."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import numpy as np
from ray import serve
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from ._bundle import Bundle
from ._errors import InvalidArgumentError, ModelError
from ._metrics import prometheus_metrics
from ._ops import StrPath
from ._rows import Outputs, RowModel, Rows


class ModelServer:
    """One replica; see `application`."""

    def __init__(
        self,
        bundle: Bundle,
        input_names: Sequence[str] | None,
        max_batch_size: int,
        batch_wait_timeout_s: float,
        max_body_bytes: int,
    ) -> None:
        self._rows = RowModel(bundle.load(), input_names)
        self._max_body_bytes = max_body_bytes
        self._run_batch.set_max_batch_size(max_batch_size)
        self._run_batch.set_batch_wait_timeout_s(batch_wait_timeout_s)

    @serve.batch
    async def _run_batch(self, requests: list[Rows]) -> list[Outputs | Exception]:
        return await asyncio.to_thread(self._rows.run_each, requests)

    async def predict(self, inputs: Mapping[str, Any]) -> Outputs:
        """For a deployment handle: arrays by name in, and out."""
        if unknown := [name for name in inputs if not self._rows.name_of(name)]:
            raise InvalidArgumentError(f"input {unknown[0]}: the model takes {self._rows.names}")
        answer = await self._run_batch(self._rows.convert(inputs))
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def __call__(self, request: Request) -> Response:
        if request.method == "GET" and request.url.path.endswith("/metrics"):
            return PlainTextResponse(prometheus_metrics())
        wanted = f"a JSON object with the inputs {self._rows.names}"
        if request.method != "POST":
            return _refusal(HTTPStatus.METHOD_NOT_ALLOWED, f"POST {wanted}")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self._max_body_bytes:
                reason = f"expected at most {self._max_body_bytes} bytes"
                return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)
        try:
            inputs = json.loads(body)
        except (ValueError, RecursionError):
            inputs = None
        if not isinstance(inputs, dict):
            return _refusal(HTTPStatus.BAD_REQUEST, f"expected {wanted}")

        try:
            outputs = await self.predict(inputs)
        except InvalidArgumentError as error:
            return _refusal(HTTPStatus.BAD_REQUEST, self._in_callers_names(str(error)))
        except ModelError as error:
            # Such as an index out of range. Compiled code does not say which input held it.
            reason = f"the model failed on the values of {', '.join(self._rows.names)}: {error}"
            return _refusal(HTTPStatus.UNPROCESSABLE_ENTITY, reason)
        return JSONResponse({name: _to_json(output) for name, output in outputs.items()})

    def _in_callers_names(self, message: str) -> str:
        """The runtime knows an input by its number."""
        for index, name in enumerate(self._rows.names):
            for end in (":", " ("):
                message = message.replace(f"input {index}{end}", f"input {name}{end}")
        return message


def _refusal(status: HTTPStatus, reason: str) -> Response:
    # A name from the request may hold what UTF-8 cannot.
    return Response(json.dumps({"error": reason}), status.value, media_type="application/json")


def _to_json(array: np.ndarray) -> Any:
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], axis=-1)
    return np.where(np.isfinite(array), array, None).tolist()


def application(
    path: StrPath,
    *,
    input_names: Sequence[str] | None = None,
    replicas: int = 1,
    threads: int = 1,
    max_batch_size: int = 32,
    batch_wait_timeout_s: float = 0.002,
    max_body_bytes: int = 64 << 20,
    deployment_options: Mapping[str, Any] | None = None,
    **load_options: Any,
) -> serve.Application:
    """Returns what `serve.run` takes. Each replica is sent the package, and loads it once.

    A request is a POST of `{"NAME": [row, ...], ...}`, and the answer has the outputs likewise.

    Args:
        path: The package, on this machine.
        input_names: For requests to use, in the signature's order. The default is the model's own.
        replicas: How many.
        threads: For each replica, which reserves as many CPUs.
        max_batch_size: The most requests to run together.
        batch_wait_timeout_s: How long a request waits for others to join it.
        max_body_bytes: A larger request is refused.
        deployment_options: For `serve.deployment`. These take precedence.
        **load_options: As for `aoti_runner.load`, such as `ops`.
    """
    options = {
        "num_replicas": replicas,
        "max_ongoing_requests": 2 * max_batch_size,
        "ray_actor_options": {"num_cpus": threads},
        **(deployment_options or {}),
    }
    # By value: an object in the store would go with this process, and replicas outlive it.
    bundle = Bundle.read(path, threads=threads, **load_options)
    return serve.deployment(ModelServer, **options).bind(
        bundle, input_names, max_batch_size, batch_wait_timeout_s, max_body_bytes
    )
