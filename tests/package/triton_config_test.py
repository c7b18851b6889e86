"""What Triton's config.pbtxt may say of a model."""

import sys
from typing import ClassVar

import aoti_runner
import numpy as np

from tests.package import triton_server
from tests.package.support import EXAMPLES, MATRIX_PLUGIN, assert_close, fixture, load_case, run
from tests.package.triton_support import ServerError, ServerTest, parameter, tensors

_MLP = tensors("input", ("INPUT__0", "FP32", [10])) + tensors("output", ("OUTPUT__0", "FP32", [1]))


class ConfigTest(ServerTest):
    def test_the_back_ends_name_is_a_whole_one(self):
        models = ("mlp", "signature", "bert", "resnet18", "aliased_outputs", "mutates_input")
        for name in (*models, "op_aten", "control_flow", "view_of_permuted", "statistics"):
            with self.subTest(name):
                self.assert_as_eager(self.serve(name), name)
        described = self.http.raw.get_model_metadata(self.serve("mlp"))
        self.assertEqual(
            described["inputs"] + described["outputs"],
            [
                {"name": "input0", "datatype": "FP32", "shape": [-1, 10]},
                {"name": "output0", "datatype": "FP32", "shape": [-1, 1]},
            ],
        )

    def test_none_is_left_out_and_a_scalar_has_one_element(self):
        model = self.serve("none_output")
        outputs = self.http.infer(model, {"input0": np.zeros(2, "f")}, ["output0", "output2"])
        self.assertEqual([x.tolist() for x in outputs], [[1, 1], [7]])

    def test_one_for_pytorchs_back_end_serves(self):
        theirs = parameter("INFERENCE_MODE", "true") + parameter("INTRA_OP_THREAD_COUNT", "1")
        config = f'platform: "torch_aoti" max_batch_size: 8 default_model_filename: "m.pt2"\n{_MLP}'
        self.assert_as_eager(self.serve("mlp", config + theirs, file="m.pt2"), "mlp")
        paths = _MLP.replace("INPUT__0", "ARGS[0]").replace("OUTPUT__0", "RESULT")
        self.assert_as_eager(self.serve("mlp", f"max_batch_size: 8\n{paths}"), "mlp")

    def test_the_guides_serves(self):
        config = (EXAMPLES / "triton/config.pbtxt").read_text().replace('backend: "aoti"', "")
        self.assert_as_eager(self.serve("mlp", config), "mlp")

    def test_the_guides_client(self):
        self.add_version("scorer", 1, fixture("mlp"))
        config = 'backend: "aoti" input { name: "input" }'
        (self.server.repository / "scorer/config.pbtxt").write_text(config)
        self.http.raw.load_model("scorer")
        command = [EXAMPLES / "triton/client.py", f"127.0.0.1:{self.server.ports['http']}"]
        env = {"PYTHONPATH": str(triton_server.client_folder())}
        self.assertEqual(run(sys.executable, *command, env=env), "(3, 1)\n")

    def test_names_and_not_their_order_say_which_tensor_is_which(self):
        inputs, (_, pooled, shifted) = load_case("signature")
        paths = ["KWARGS[scale]", "KWARGS[extras][bias]", "extras.offset", "anything__7"]
        names = ["INPUT__0", "input1", "x__2", "INPUT__3", *paths]
        config = "".join(f'input {{ name: "{name}" }}\n' for name in reversed(names))
        config += 'output { name: "RESULT[shifted]" } output { name: "OUTPUT__1" }'
        arrays = {name: x.reshape(x.shape or 1) for name, x in zip(names, inputs, strict=True)}
        outputs = self.grpc.infer(
            self.serve("signature", config), arrays, ["OUTPUT__1", "RESULT[shifted]"]
        )
        assert_close(outputs, [pooled, shifted])

    def test_keywords_beside_constant_ones(self):
        (input_ids, mask), expected = load_case("constant_keywords_first")
        for form in ("{}", "KWARGS[{}]"):
            arrays = {form.format("mask"): mask, form.format("input_ids"): input_ids}
            config = "".join(f'input {{ name: "{name}" }}\n' for name in arrays)
            model = self.serve("constant_keywords_first", config)
            assert_close(self.http.infer(model, arrays), expected)

    def test_a_contradiction_fails_the_load_and_says_where(self):
        batched = f"max_batch_size: 8\n{_MLP}"
        for config, message in (
            (batched.replace("[10]", "[11]"), r'"INPUT__0": it is TYPE_FP32\[-1, 11\].*64, 10\]'),
            (batched.replace("FP32", "FP64", 1), '"INPUT__0": it is TYPE_FP64.* is float32'),
            (batched.replace("FP32", "STRING", 1), '"INPUT__0": PyTorch has no tensors'),
            (batched.replace("[1]", "[2]"), r'output "OUTPUT__0": it is TYPE_FP32\[-1, 2\]'),
            (batched.replace("INPUT__0", "INPUT__1"), '"INPUT__1": the model has no such input'),
            (batched.replace("OUTPUT__0", "RESULT[x]"), "no such output. It has output0"),
            (batched.replace("8", "65"), "a batch of up to 65"),
            (_MLP, r"it is TYPE_FP32\[10\], but"),
            (batched + tensors("input", ("input0", "FP32", [10])), "are both the model's input0"),
            (parameter("thread", "2"), "parameter thread: it is unknown"),
            (parameter("threads", "two"), "parameter threads: expected a whole number"),
            (parameter("precision", "fp8"), "bf16, int8 or int4"),
            (parameter("ops", "absent.so"), "parameter ops: there is no absent.so"),
            ('default_model_filename: "absent.pt2"', "absent.pt2"),
        ):
            with self.subTest(message), self.assertRaisesRegex(ServerError, message):
                self.serve("mlp", config)
        with self.assertRaisesRegex(ServerError, "lacks the model's input input1, or INPUT__1"):
            self.serve("signature", 'input { name: "INPUT__0" }')
        with self.assertRaisesRegex(ServerError, "Triton has no type for"):
            self.serve("dtypes")
        with self.assertRaisesRegex(ServerError, "needs sequence_batching"):
            self.serve("tiny_state", "dynamic_batching {}")

    def test_a_model_without_a_signature_needs_its_inputs_listed(self):
        package = fixture("mlp", version="2.6.0")
        with self.assertRaisesRegex(ServerError, "give its data_type"):
            self.serve(package)
        model = self.serve(package, f"max_batch_size: 8\n{_MLP}")
        (x,), _ = load_case("mlp")
        outputs = self.grpc.infer(model, {"INPUT__0": x}, ["OUTPUT__0"])
        assert_close(outputs, [aoti_runner.load(package)(x)])


class ParametersTest(ServerTest):
    # The plugin is from a newer compiler than the system's.
    env: ClassVar = {"LD_PRELOAD": f"{sys.prefix}/lib/libstdc++.so.6"}

    def test_ops_threads_and_precision(self):
        with self.assertRaisesRegex(ServerError, "matrix::scale"):
            self.serve("op_scale")
        ops = parameter("ops", MATRIX_PLUGIN.name) + parameter("threads", 1)
        self.assert_as_eager(self.serve("op_scale", ops, [MATRIX_PLUGIN]), "op_scale")
        (x,), _ = load_case("roundable")
        model = self.serve("roundable", parameter("precision", "int8"))
        rounded = aoti_runner.load(fixture("roundable"), precision="int8")(x)
        assert_close(self.http.infer(model, {"input0": x}), [rounded])


class WithoutCompletionTest(ServerTest):
    options = ("--disable-auto-complete-config",)

    def test_a_whole_configuration_serves(self):
        self.assert_as_eager(self.serve("mlp", f"max_batch_size: 8\n{_MLP}"), "mlp")
