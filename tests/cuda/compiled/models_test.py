"""The runtime as users have it, but for the double beneath, against eager PyTorch on the CPU."""

import concurrent.futures
import ctypes
import gc
import json
import os
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

import aoti_runner
import numpy as np
import torch
from torch.utils import _pytree

from tests.cuda.compiled.catalog import PREFIX, STABLE_OPS, case, package
from tests.cuda.compiled.interpreter import Interpreter
from tests.cuda.gpu_check import models

DOUBLE = ctypes.CDLL("libcuda.so.1")
PLUGIN = PREFIX / "lib/aoti/libsoftcap.so"
models.load_softcap(STABLE_OPS)


def count(what):
    DOUBLE.fake_cuda_count.restype = ctypes.c_int64
    return DOUBLE.fake_cuda_count(what.encode())


class DoubleTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.interpreter = Interpreter(DOUBLE, self.folder)
        self.addCleanup(torch.cuda.synchronize)

    def load(self, name, **options):
        self.interpreter.read(package(name))
        return self.enterContext(aoti_runner.load(package(name), **options))

    def assert_close(self, actual, expected, tolerance=1e-4):
        actual = [aoti_runner.copy_to(each, "cpu") for each in _pytree.tree_leaves(actual)]
        self.assertEqual(self.interpreter.errors[:1], [])
        for got, wanted in zip(actual, _pytree.tree_leaves(expected), strict=True):
            limit = tolerance * wanted.abs().max().item() if wanted.is_floating_point() else 0
            torch.testing.assert_close(torch.from_dlpack(got), wanted, rtol=0, atol=limit)

    def assert_runs(self, name, runs=1, **options):
        model, made = self.load(name, **options), case(name)
        for _ in range(runs):
            self.assert_close(model(*made.placed()), made.module(*made.inputs), made.tolerance)

    def extract(self, name):
        with zipfile.ZipFile(package(name)) as archive:
            archive.extractall(self.folder / name)
        self.interpreter.read(package(name))
        return next((self.folder / name).rglob("*.so"))


class ModelsTest(DoubleTest):
    def test_each_gives_eagers_answer(self):
        for name in (
            *("mlp", "bert", "bert_float16", "resnet18", "products", "convolutions", "attentions"),
            *("decoder", "orders", "across", "sixteen_bytes", "embedded", "folded", "fallbacks"),
        ):
            with self.subTest(name):
                self.assert_runs(name)

    def test_a_custom_op_runs_from_either_kind_of_library_on_the_current_stream(self):
        for library in (STABLE_OPS, PLUGIN):
            with self.subTest(library.name), torch.cuda.stream(torch.cuda.Stream()):
                self.assert_runs("custom_op", ops=[library])
                self.assert_runs("custom_op", runs=2, ops=[library], cuda_graph=True)

    def test_a_folder_and_a_bare_library_bring_their_kernels(self):
        library, made = self.extract("mlp"), case("mlp")
        loaded = [aoti_runner.load(library), aoti_runner.load(self.folder / "mlp")]
        for binary in library.parent.glob("*.cubin"):
            binary.unlink()
        for model in loaded:
            self.assert_close(model(*made.placed()), made.module(*made.inputs))
        for path in (library, self.folder / "mlp"):
            with self.assertRaisesRegex(
                aoti_runner.UnsupportedError, "kernel binaries are missing"
            ):
                aoti_runner.load(path)

    def test_dynamic_sizes_and_any_strides(self):
        model, module = self.load("dynamic"), case("dynamic").module
        wide = torch.randn(6, 9)
        for view in (lambda x: x[:1, :6], lambda x: x.T, lambda x: x.flatten()[1:13].view(2, 6)):
            self.assert_close(model(view(wide.cuda())), module(view(wide)))
        self.assert_close(
            model(wide.cuda()[:1, :6].expand(3, 6)), module(wide[:1, :6].expand(3, 6))
        )

    def test_writes_to_buffers_and_inputs_keep_their_order_across_streams(self):
        for graph in (False, True):
            model, made = self.load("accumulator", cuda_graph=graph), case("accumulator")
            # Neither contiguous nor aligned.
            counts = [torch.zeros(8).cuda() for _ in range(4)]
            x, streams = made.inputs[0].cuda(), [torch.cuda.Stream() for _ in counts]
            outputs = [
                model.run([x, each[1:7:2]], stream=stream)[0]
                for each, stream in zip(counts, streams, strict=True)
            ]
            torch.cuda.synchronize()
            self.assert_close(outputs, [made.module(*made.inputs) for _ in outputs])
            self.assert_close(counts, [torch.tensor([0.0, 1, 0, 1, 0, 1, 0, 0])] * 4)
            self.assert_close(model.weights["total"], made.module.total)

    def test_a_graph_replays_on_new_inputs_and_never_shares_its_outputs(self):
        model, made = self.load("resnet18", cuda_graph=True), case("resnet18")
        images = [torch.randn_like(made.inputs[0]) for _ in range(3)]
        launches = count("graph_launches")
        outputs = [model(image.cuda()) for image in images]
        self.assertEqual(count("graph_launches"), launches + 2)
        self.assert_close(outputs, [made.module(image) for image in images])

    def test_a_graph_is_refused_where_it_would_be_wrong(self):
        for name, reason in (
            ("dynamic", "dynamic size"),
            ("across", "on the CPU"),
            ("fallbacks", "reads values"),
        ):
            with self.assertRaisesRegex(aoti_runner.UnsupportedError, f"CUDA graph.*{reason}"):
                self.load(name, cuda_graph=True)

    def test_a_model_compiled_for_graphs_replays_ours_and_sees_new_weights(self):
        model, made = self.load("own_graphs", cuda_graph=True), case("own_graphs")
        for _ in range(2):
            launches = count("graph_launches")
            inputs = [torch.randn_like(made.inputs[0]) for _ in range(4)]
            self.assert_close([model(x.cuda()) for x in inputs], [made.module(x) for x in inputs])
            self.assertGreater(count("graph_launches"), launches)
            for parameter in made.module.parameters():
                parameter.normal_(std=0.3)
            model.weights.update(made.module.state_dict())

    def test_sessions_keep_their_state_apart_and_move_it(self):
        model, made = self.load("accumulator"), case("accumulator")
        x = made.inputs[0]

        def step(session):
            return session(x.cuda(), torch.zeros(3).cuda())

        first, second = model.session(), model.session()
        step(first)
        fork = first.fork()
        first.save(self.folder / "state.safetensors")
        restored = model.session(state=self.folder / "state.safetensors")
        self.assert_close(
            [step(each) for each in (first, second, fork, restored)], [4 * x, 2 * x, 4 * x, 4 * x]
        )
        first.reset()
        self.assert_close(step(first), 2 * x)

    def test_a_second_session_costs_its_state_and_no_weights(self):
        model = self.load("decoder")
        sessions = [model.session()]
        before = count("bytes")
        sessions.append(model.session())
        self.assertLessEqual(count("bytes") - before, 2 * case("decoder").module.cache.nbytes)

    def test_a_run_that_is_late_stops_and_leaves_the_model_usable(self):
        model, made = self.load("products"), case("products")
        with self.assertRaises(TimeoutError):
            model.run(made.placed(), timeout=1e-9)
        self.assert_close(model.run(made.placed(), timeout=60), made.module(*made.inputs))

    def test_an_option_for_the_cpu_alone_is_refused(self):
        with self.assertRaisesRegex(aoti_runner.UnsupportedError, "only a CPU model"):
            self.load("mlp", precision="int8")

    def test_weights_come_from_either_device_and_are_read_to_the_host(self):
        for name in ("weightless", "embedded", "folded"):
            model, made = self.load(name), case(name)
            for place in (torch.clone, torch.Tensor.cuda):
                for parameter in made.module.parameters():
                    parameter.normal_(std=0.3)
                state = made.module.state_dict()
                model.weights.update({key: place(value) for key, value in state.items()})
                self.assert_close(model(*made.placed()), made.module(*made.inputs))
                self.assert_close(list(model.weights.read(state).values()), list(state.values()), 0)

    def test_it_runs_on_another_device_and_from_other_threads(self):
        model, made = self.load("products", device="cuda:1"), case("products")
        inputs = [aoti_runner.copy_to(x, "cuda:1") for x in made.inputs]
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            for outputs in pool.map(lambda _: model(*inputs), range(6)):
                self.assertEqual({each.device for each in outputs}, {"cuda:1"})
                self.assert_close(outputs, made.module(*made.inputs))
        self.assertEqual(torch.cuda.current_device(), 0)

    def test_tensors_cross_without_a_copy_or_a_wait(self):
        model, made = self.load("products"), case("products")
        inputs = made.placed()
        model(*inputs)
        waits, allocations = count("waits"), count("allocations")
        outputs = model(*inputs)
        self.assertEqual((count("waits"), count("allocations")), (waits, allocations))
        self.assertTrue(all(each.is_cuda for each in outputs))
        own = aoti_runner.copy_to(np.arange(3.0), "cuda")
        self.assertEqual(torch.from_dlpack(own).data_ptr(), torch.from_dlpack(own).data_ptr())
        self.assertEqual(torch.from_dlpack(own).cpu().tolist(), [0, 1, 2])

    def test_a_stream_that_is_named_is_not_waited_for(self):
        model, made = self.load("products"), case("products")
        inputs, stream = made.placed(), torch.cuda.Stream()
        waits = count("waits")
        outputs = model.run(inputs, stream=stream)
        self.assertEqual(count("waits"), waits)
        with torch.cuda.stream(stream):
            self.assert_close(outputs, made.module(*made.inputs))

    def test_memory_that_another_stream_reads_is_not_reused_before_that_is_over(self):
        model, made = self.load("products"), case("products")
        first, second = torch.cuda.Stream(), torch.cuda.Stream()
        x, stack, zeros = (
            aoti_runner.copy_to(each, "cuda") for each in (*made.inputs, np.zeros((2, 4, 4), "f"))
        )
        *kept, gram, last = model.run([x, stack], stream=first)
        outputs = model.run([x, gram], stream=second)
        del gram
        kept += [last, model.run([x, zeros], stream=first)]
        first.synchronize()
        self.assert_close(outputs, made.module(made.inputs[0], made.module(*made.inputs)[2]))

    def test_closing_gives_everything_back_and_outputs_stay(self):
        made = case("mlp")
        inputs, expected = made.placed(), made.module(*made.inputs)
        self.load("products").close()  # Empties the cache.
        gc.collect()
        before = count("bytes"), count("modules")
        for graph in (False, True):
            with self.load("mlp", cuda_graph=graph) as model:
                output = model.run(inputs, stream=torch.cuda.Stream())[0]
            torch.cuda.synchronize()
            self.assert_close(output, expected)
            del output
        self.load("products").close()
        self.assertEqual((count("bytes"), count("modules")), before)

    def test_a_tensor_on_the_wrong_device_is_named(self):
        model, (x, scale) = self.load("across"), case("across").inputs
        self.assertEqual([each.device for each in model.signature.inputs], ["cuda:0", "cpu"])
        for inputs, message in (
            ((x, scale), r"input 0 .*expected a tensor on cuda:0, got one on cpu"),
            ((x.cuda(), scale.cuda()), r"input 1 .*expected a tensor on cpu, got one on cuda:0"),
            ((aoti_runner.copy_to(x, "cuda:1"), scale), "on cuda:0, got one on cuda:1"),
        ):
            with self.assertRaisesRegex(aoti_runner.InvalidArgumentError, message):
                model(*inputs)

    def test_the_nan_check_reads_device_memory(self):
        model, (x, stack) = self.load("products", check_nan=True), case("products").inputs
        model(x.cuda(), stack.cuda())
        x[1, 2] = torch.nan
        with self.assertRaisesRegex(aoti_runner.ModelError, r"NaN at \[1, 2\].*cuda:0"):
            model(x.cuda(), stack.cuda())


class CommandTest(DoubleTest):
    def aoti(self, *arguments, status=0, **machine):
        changes = {f"FAKE_CUDA_{name.upper()}": str(value) for name, value in machine.items()}
        command = [PREFIX / "bin/aoti", *arguments]
        result = subprocess.run(command, env=os.environ | changes, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def files(self, name):
        made = case(name)
        for kind, tensors in ("input", made.inputs), ("output", made.module(*made.inputs)):
            arrays = {f"{kind}{i}": x.numpy() for i, x in enumerate(_pytree.tree_leaves(tensors))}
            np.savez(self.folder / f"{kind}s.npz", **arrays)
        return (
            package(name),
            f"--input={self.folder}/inputs.npz",
            f"--expect={self.folder}/outputs.npz",
        )

    def test_it_moves_files_to_and_from_the_device(self):
        for options in (
            ["--device=cuda"],
            ["--device=cuda:1", "--cuda-graph", "--repeat=3"],
            ["--cuda-tf32", "--cuda-shared-workspace"],
        ):
            self.assertIn("output3 matches", self.aoti("run", *self.files("products"), *options))
        figures = self.aoti("bench", package("products"), "--json", "--iterations=3", "--callers=2")
        self.assertEqual(json.loads(figures)["iterations"], 6)

    def test_observers_see_device_tensors(self):
        traced = self.aoti(
            "run", *self.files("products"), "--trace", "--cuda-graph", f"--dump={self.folder}"
        )
        self.assertRegex(traced, r"bmm.*float32\[2, 4, 4\] cuda:0")
        dumped = np.load(next(self.folder.glob("run*-bmm-result0.npy")))
        np.testing.assert_array_equal(
            dumped.round(3), np.load(self.folder / "outputs.npz")["output2"].round(3)
        )

    def test_calls_on_the_gpu_replay_on_the_cpu(self):
        ops, recording = f"--ops={PLUGIN}", self.folder / "calls"
        self.aoti("run", *self.files("custom_op"), ops, f"--record={recording}")
        self.assertIn("4 calls", self.aoti("replay", recording, ops))

    def test_check_and_run_say_the_same_of_a_machine(self):
        for options, machine, message in (
            ([], {"driver": 0}, "no NVIDIA driver is installed"),
            ([], {"devices": 0}, "finds no GPU"),
            (["--device=cuda:2"], {}, "no device cuda:2; the last is cuda:1"),
            (["--device=cpu"], {}, "compiled for cuda and cannot be loaded on cpu"),
            ([], {"capability": 86}, "compute capability 9.0, and cuda:0 has 8.6"),
            ([], {"capability": 100}, "compute capability 9.0, and cuda:0 has 10.0"),
        ):
            for command in (["check"], ["run", "--random"]):
                self.assertIn(
                    message, self.aoti(*command, package("mlp"), *options, status=1, **machine)
                )
        self.aoti("check", package("mlp"), package("embedded"))
        self.aoti("check", package("embedded"), status=1, capability=80)
        self.aoti("run", *self.files("products"), capability=80)

    def test_a_manifest_carries_the_gpus(self):
        manifest = self.folder / "manifest.json"
        for machine, status in ({}, 0), ({"capability": 80}, 1), ({"driver": 0}, 1):
            manifest.write_text(self.aoti("abi", "dump", **machine))
            self.aoti("check", package("mlp"), f"--against={manifest}", status=status, driver=0)

    def test_operators_without_a_cuda_kernel_are_reported_at_load(self):
        printed = self.aoti("check", package("unsupported"), status=1)
        self.assertIn("aoti_torch_cuda_median", printed)
        self.assertIn("aten::linalg_inv_ex has no kernel for cuda", printed)

    def test_there_is_nothing_to_tune(self):
        self.assertIn("nothing to tune", self.aoti("tune", package("products"), status=1))

    def test_running_out_of_device_memory(self):
        for memory in (100, 1 << 20):  # For the weights, and for a workspace.
            printed = self.aoti("run", *self.files("products"), status=1, memory=memory)
            self.assertRegex(printed, r"out of memory on cuda:0: cannot allocate \d+ MiB")
