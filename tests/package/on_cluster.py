"""Ray Data and Ray Serve on two nodes. ray_test.py runs this in a network namespace of its own."""

import json
import os
import runpy
import shutil
import signal
import socket
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import aoti_runner
import numpy as np
import ray
from aoti_runner import ray_data, ray_serve
from ray import serve
from ray.cluster_utils import Cluster

from tests.package.support import (
    EXAMPLES,
    MATRIX_PLUGIN,
    FolderTest,
    assert_close,
    fixture,
    load_case,
)

ADDRESS = "http://127.0.0.1:8000"


class Doomed(ray_data.Predictor):
    """The first worker to reach row 700 is killed. Each says where it ran, and what it loaded."""

    def __init__(self, model: Any, marker: Path) -> None:
        super().__init__(model, ["x"])
        self._marker = marker

    def __call__(self, batch: Any) -> dict[str, np.ndarray]:
        if 700 in batch["id"] and not self._marker.exists():
            self._marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        facts = {
            "node": ray.get_runtime_context().get_node_id(),
            "loads": aoti_runner.metrics()["process"]["loads"],
        }
        return super().__call__(batch) | {k: np.full(len(batch["id"]), v) for k, v in facts.items()}


def post(body: Any) -> tuple[int, Any]:
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    try:
        with urllib.request.urlopen(ADDRESS, data, timeout=60) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)["error"]


class ClusterTest(FolderTest):
    @classmethod
    def setUpClass(cls) -> None:
        routed = Path("/proc/net/route").read_text().splitlines()[1:]
        assert not routed, f"the cluster could leave loopback: {socket.if_nameindex()}"
        node = {"num_cpus": 2, "node_ip_address": "127.0.0.1", "object_store_memory": 200 << 20}
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        cls.addClassCleanup(cluster.shutdown)
        cluster.add_node(**node)
        ray.init(cluster.address, _node_ip_address="127.0.0.1")
        cls.addClassCleanup(ray.shutdown)

    def setUp(self) -> None:
        super().setUp()
        self.x = np.random.default_rng(0).standard_normal((1001, 4), np.float32)
        rows = [{"id": index, "x": row} for index, row in enumerate(self.x)]
        self.dataset = ray.data.from_items(rows, override_num_blocks=40)

    def assert_equals_a_local_run(self, rows: list[dict[str, Any]]) -> None:
        rows.sort(key=lambda row: row["id"])
        self.assertEqual([row["id"] for row in rows], list(range(len(self.x))))
        model = aoti_runner.load(fixture("op_scale"), ops=MATRIX_PLUGIN)
        local = np.concatenate([model(part) for part in np.resize(self.x, (251, 4, 4))])
        np.testing.assert_array_equal([row["output0"] for row in rows], local[: len(self.x)])

    def test_workers_need_no_shared_disk(self) -> None:
        files = [Path(shutil.copy(f, self.folder)) for f in (fixture("op_scale"), MATRIX_PLUGIN)]
        scored = ray_data.predict(
            self.dataset, files[0], ops=files[1], input_columns=["x"], workers=2
        )
        for file in files:
            file.unlink()
        self.assert_equals_a_local_run(scored.take_all())

    def test_killing_a_worker_loses_no_rows(self) -> None:
        def scale(x: np.ndarray, factor: float) -> np.ndarray:
            return x * np.float32(factor)

        model = ray_data.share(fixture("op_scale"), ops={"matrix::scale": scale}, threads=1)
        rows = self.dataset.map_batches(
            Doomed,
            fn_constructor_args=(model, self.folder / "killed"),
            batch_size=10,
            compute=ray.data.ActorPoolStrategy(size=2),
            num_cpus=1.5,  # So that each node has one.
        ).take_all()
        self.assertTrue((self.folder / "killed").exists())
        self.assert_equals_a_local_run(rows)
        self.assertEqual(len({row["node"] for row in rows}), 2)
        self.assertEqual({row["loads"] for row in rows}, {1})

    def test_serving_batches_and_a_bad_request_fails_alone(self) -> None:
        self.addCleanup(serve.shutdown)
        package = Path(shutil.copy(fixture("embedding"), self.folder))
        app = ray_serve.application(
            package, input_names=["ids"], batch_wait_timeout_s=0.5, max_body_bytes=10**6
        )
        package.unlink()
        serve.run(app)
        (ids,), (expected,) = load_case("embedding")

        def good(index: int) -> dict[str, Any]:
            return {"ids": ids[index : index + 1].tolist()}

        with ThreadPoolExecutor(16) as pool:
            answers = list(pool.map(post, map(good, range(8))))
            with urllib.request.urlopen(f"{ADDRESS}/metrics") as response:
                samples = dict(
                    line.rsplit(" ", 1) for line in response.read().decode().splitlines()
                )
            self.assertLess(int(samples["aoti_runs_total"]), 8)

            bad = [{"ids": (ids[:1] + 10**6).tolist()}, {"ids": [["one"]]}, {"id": [1]}, {}, b"{"]
            mixed = list(pool.map(post, [*map(good, range(8)), *bad]))
        for index, (status, outputs) in enumerate(answers + mixed[:8]):
            self.assertEqual(status, 200)
            assert_close([np.float32(outputs["output0"])], [expected[index % 8][None]])
        self.assertEqual([status for status, _ in mixed[8:]], [422, 400, 400, 400, 400])
        for _, reason in mixed[8:]:
            self.assertIn("ids", reason)
        self.assertEqual(post(b" " * (10**6 + 1))[0], 413)

    def test_the_example(self) -> None:
        shutil.copy(fixture("mlp"), self.folder)
        with chdir(self.folder), redirect_stdout(StringIO()) as printed:
            runpy.run_path(str(EXAMPLES / "python/on_ray.py"))
        score = aoti_runner.load(fixture("mlp"))(np.ones((1, 10), np.float32)).item()
        self.assertEqual(printed.getvalue().count(str(score)[:6]), 2, printed.getvalue())
