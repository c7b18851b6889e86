"""Batches, sequences, cancelling and new versions, on a real Triton."""

import itertools
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.package.support import assert_close, fixture, load_case, slow
from tests.package.triton_support import (
    PROTOCOLS,
    Client,
    ServerError,
    ServerTest,
    parameter,
    tensors,
)


class BatchTest(ServerTest):
    def send_at_once(self, model, arrays):
        """Returns an output or an error for each."""
        answers = [queue.Queue() for _ in arrays]
        for x, answer in zip(arrays, answers, strict=True):
            self.grpc.raw.async_infer(
                model,
                self.grpc.inputs({"input0": x}),
                lambda result, error, to=answer: to.put(error or result.as_numpy("output0")),
            )
        return [answer.get(timeout=60) for answer in answers]

    def test_requests_are_joined_and_counted(self):
        waits = "dynamic_batching { max_queue_delay_microseconds: 60000000 }"
        model = self.serve("mlp", f"max_batch_size: 8 {waits}")
        (x,), (expected,) = load_case("mlp")
        assert_close(self.send_at_once(model, np.split(x, [1, 4])), np.split(expected, [1, 4]))
        counted = self.statistics(model)
        self.assertEqual((counted["inference_count"], counted["execution_count"]), (8, 1))
        self.assertEqual(counted["inference_stats"]["success"]["count"], 3)
        self.assertGreater(counted["inference_stats"]["compute_infer"]["ns"], 0)

    def test_asking_for_batches_is_enough(self):
        model = self.serve("mlp", "dynamic_batching {}")
        config = self.http.raw.get_model_config(model)
        self.assertEqual((config["max_batch_size"], config["input"][0]["dims"]), (64, [10]))
        self.assert_as_eager(model, "mlp")

    def test_a_bad_request_fails_alone(self):
        waits = "dynamic_batching { max_queue_delay_microseconds: 60000000 }"
        model = self.serve("served_v1", f"max_batch_size: 5 {waits}")
        (tokens,), (expected,) = load_case("served_v1")
        rows = np.split(tokens[:5], 5)
        rows[3] = rows[3] + 10**6
        answers = self.send_at_once(model, rows)
        self.assertRegex(str(answers.pop(3)), "index out of bounds")
        assert_close(answers, np.split(expected[[0, 1, 2, 4]], 4))
        counted = self.statistics(model)["inference_stats"]
        self.assertEqual((counted["success"]["count"], counted["fail"]["count"]), (4, 1))

    def test_a_size_out_of_range_gets_our_message(self):
        with self.assertRaisesRegex(ServerError, r"float32\[0..64, 10\]"):
            self.http.infer(self.serve("mlp"), {"input0": np.ones((65, 10), "f")})

    def test_instances_share_the_weights(self):
        def growth(count):
            before = self.server.resident_bytes()
            model = self.serve("resnet18", f"instance_group {{ count: {count} }}")
            self.assert_as_eager(model, "resnet18")
            return self.server.resident_bytes() - before

        self.assertLess(growth(8), growth(1) + fixture("resnet18").stat().st_size)

    def test_a_cancelled_request_stops(self):
        model = self.serve("countdown")
        # Unless it is stopped, this takes days.
        endless = self.grpc.inputs({"input0": np.array([10**14])})
        errors = queue.Queue()
        call = self.grpc.raw.async_infer(model, endless, lambda result, error: errors.put(error))
        time.sleep(0.5)
        call.cancel()
        self.assertRegex(str(errors.get(timeout=60)), "(?i)cancelled")
        self.assert_as_eager(model, "countdown", client_timeout=60)


class SequenceTest(ServerTest):
    def test_each_has_a_session(self):
        model = self.serve("stateful_encoder", "instance_group { count: 2 }")
        for case in ("default", "second", "third"):
            for number in (1, 2, 3):
                flags = {"sequence_start": case == "default", "sequence_end": case == "third"}
                self.assert_as_eager(model, "stateful_encoder", case, sequence_id=number, **flags)
        for _ in range(2):
            self.assert_as_eager(model, "stateful_encoder", sequence_id=1, sequence_start=True)
        self.assert_as_eager(model, "stateful_encoder", "second", sequence_id=1, sequence_end=True)
        with self.assertRaisesRegex(ServerError, "correlation ID"):
            self.assert_as_eager(model, "stateful_encoder")

    def test_direct_slots_with_text_for_ids(self):
        config = """max_batch_size: 4 sequence_batching { direct {} control_input {
            name: "ID" control { kind: CONTROL_SEQUENCE_CORRID data_type: TYPE_STRING } } }
            model_warmup { name: "w" batch_size: 1 inputs { key: "input0"
                value { data_type: TYPE_FP32 dims: [2] zero_data: true } } }"""
        model = self.serve("running_sum", config)
        for step in range(3):
            for name, value in (("a", 1), ("b", 10), ("c", 100))[:: -1 if step else 1]:
                flags = {"sequence_start": step == 0, "sequence_end": step == 2}
                x = np.full((1, 2), value, "f")
                (total,) = self.http.infer(model, {"input0": x}, sequence_id=name, **flags)
                np.testing.assert_array_equal(total, x * (step + 1))
        self.assertEqual(self.statistics(model)["inference_stats"]["fail"]["count"], 0)

    def test_state_that_triton_keeps(self):
        config = tensors("input", ("INPUT__0", "FP32", [2]))
        config += tensors("output", ("OUTPUT__0", "FP32", [2]))
        config += """max_batch_size: 4 sequence_batching {
            control_input { name: "START__2"
                control { kind: CONTROL_SEQUENCE_START int32_false_true: [0, 1] } }
            state { input_name: "INPUT__1" output_name: "OUTPUT__1"
                data_type: TYPE_FP32 dims: [2] } }"""
        model = self.serve("explicit_sum", config)
        for step, number in itertools.product(range(3), (1, 2)):
            flags = {"sequence_id": number, "sequence_start": step == 0, "sequence_end": step == 2}
            x = np.full((1, 2), number, "f")
            (negated,) = self.grpc.infer(model, {"INPUT__0": x}, ["OUTPUT__0"], **flags)
            np.testing.assert_array_equal(negated, -x * (step + 1))

    def test_all_clients_may_share_one_state(self):
        model = self.serve("running_sum", parameter("shared_state", "true"))
        x = {"input0": np.ones((1, 2), "f")}
        self.assertEqual([c.infer(model, x)[0][0, 0] for c in (self.http, self.grpc)], [1, 2])


class LoadTest(ServerTest):
    """Sixteen clients, of which four send some bad input, while the model's version changes."""

    def drive(self, num_requests):
        model = self.serve("served_v1", "dynamic_batching {} instance_group { count: 2 }")
        (tokens,), _ = load_case("served_v1")
        expected = {str(v): load_case(f"served_v{v}")[1][0] for v in (1, 2)}
        counter, swapped = itertools.count(), threading.Event()
        versions, memory = [], {}

        def send(client, index, number):
            rows = slice(number % 7, number % 7 + 1 + number % 3)
            inputs = {"input0": tokens[rows]}
            if index % 4 == 3 - index // 8 and number % 2:
                with self.assertRaisesRegex(ServerError, "index out of bounds"):
                    client.infer(model, {"input0": tokens[rows] + 10**6})
                return
            result = client.raw.infer(model, client.inputs(inputs))
            response = result.get_response()
            version = (
                response["model_version"] if isinstance(response, dict) else response.model_version
            )
            assert_close([result.as_numpy("output0")], [expected[version][rows]])
            versions.append(version)

        def work(index):
            with Client(self.server, PROTOCOLS[index % 2]) as client:
                while (number := next(counter)) < num_requests:
                    if number == num_requests // 5:
                        self.add_version(model, 2, fixture("served_v2"))
                        client.raw.load_model(model)
                        swapped.set()
                    if number >= num_requests * 2 // 5:
                        swapped.wait(60)
                    if number in (num_requests // 2, num_requests - 1):
                        memory[number] = self.server.resident_bytes()
                    send(client, index, number)

        with ThreadPoolExecutor(16) as pool:
            list(pool.map(work, range(16)))
        self.assertEqual((versions[0], versions[-1]), ("1", "2"))
        counted = self.statistics(model)
        self.assertGreater(counted["inference_stats"]["fail"]["count"], 0)
        self.assertLess(counted["execution_count"], counted["inference_stats"]["success"]["count"])
        return memory[num_requests - 1] - memory[num_requests // 2]

    def test_no_request_is_lost(self):
        self.drive(4000)

    @slow
    def test_memory_is_flat(self):
        # The second half has 100,000, so this is 40 bytes for each.
        self.assertLess(self.drive(200_000), 4_000_000)
