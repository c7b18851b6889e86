"""What a package from `export` promises, and what a call from Python means."""

import json
import sys
import unittest
import warnings
import zipfile

import aoti_runner
import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torch.export import Dim
from torch.nn import functional

from tests.package.support import FolderTest, fixture, run, slow, with_module

AOTI = aoti_runner.PREFIX / "bin/aoti"
Invalid = aoti_runner.InvalidArgumentError


class Function(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.forward = forward


class ContractTest(FolderTest):
    def export(self, module, example, **options):
        self.module = module if isinstance(module, nn.Module) else Function(module)
        self.path = aoti_runner.export(self.module, example, self.folder / "m.pt2", **options)
        self.model = aoti_runner.load(self.path)

    def assert_as_eager(self, *args, **kwargs):
        torch.testing.assert_close(self.model(*args, **kwargs), self.module(*args, **kwargs))


class SizesTest(ContractTest):
    def test_declared_ranges_are_delivered_and_enforced(self):
        def forward(pair, past, new, mask):
            return pair[1] - pair[0], torch.cat([past, new], 1) * mask

        batch = Dim("batch", min=0, max=8)
        shapes = (
            {0: Dim("rows", min=2)},
            {0: batch, 1: Dim.AUTO},
            {0: batch, 1: Dim.AUTO},
            [Dim.AUTO],
        )
        example = torch.randn(3, 4), torch.randn(3, 5), torch.randn(3, 2), torch.randn(7)
        self.export(forward, example, dynamic_shapes=shapes)
        pair = torch.randn(2, 4)
        for rows, past, new in ((2, 0, 1), (0, 5, 2), (1, 1, 1)):
            self.assert_as_eager(
                pair, torch.randn(rows, past), torch.randn(rows, new), torch.randn(past + new)
            )
        with self.assertRaisesRegex(Invalid, r"\(pair\): expected float32\[rows: 2\.\., 4\]"):
            self.model(pair[:1], *example[1:])
        with self.assertRaisesRegex(Invalid, r"\(past\): expected float32\[batch: 0\.\.8,"):
            self.model(pair, torch.randn(9, 5), torch.randn(9, 2), example[3])

    def test_every_guard_is_enforced_in_python_and_by_the_command(self):
        def forward(image, long, short, quads, padded):
            if remainder := padded.shape[0] % 4:
                padded = functional.pad(padded, (0, 4 - remainder))
            restored = functional.interpolate(functional.max_pool2d(image, 2), scale_factor=2)
            return (
                image + restored,
                long[: short.shape[0]] + short,
                quads.view(-1, 4).sum(1),
                padded * 2,
            )

        sizes = {
            "image": (1, 3, 8, 12),
            "long": (9,),
            "short": (5,),
            "quads": (16,),
            "padded": (20,),
        }
        shapes = dict.fromkeys(sizes, (Dim.AUTO,)) | {"image": {2: Dim.AUTO, 3: Dim.AUTO}}

        def call(**changes):
            return {name: torch.randn(shape) for name, shape in (sizes | changes).items()}

        self.export(forward, tuple(call().values()), dynamic_shapes=shapes)
        self.assert_as_eager(**call(image=(1, 3, 10, 6), long=(6,), short=(6,), quads=(4,)))
        for changes, condition in (
            ({"image": (1, 3, 9, 13)}, r"image.shape\[[23]\]"),
            ({"long": (3,), "short": (6,)}, r"short.shape\[0\]"),
            ({"quads": (18,)}, r"quads.shape\[0\] % 4 == 0"),
            ({"padded": (6,)}, r"padded.shape\[0\] % 4 == 0"),
        ):
            with self.assertRaisesRegex(Invalid, f"compiled for sizes where .*{condition}"):
                self.model(**call(**changes))
        save_file(call(padded=(6,)), self.folder / "in.safetensors")
        with self.assertRaisesRegex(AssertionError, r"padded.shape\[0\] % 4 == 0"):
            run(AOTI, "run", self.path, "-i", self.folder / "in.safetensors")
        run(AOTI, "bench", self.path, "--random", "--iterations=1", "--warmup=0")

        # A bare library has no signature, and still keeps the contract beside it.
        with zipfile.ZipFile(self.path) as package:
            package.extractall(self.folder / "unpacked")
        bare = aoti_runner.load(next(self.folder.glob("unpacked/**/*.so")))
        self.assertEqual(len(bare(**call())), 4)
        with self.assertRaisesRegex(Invalid, r"padded.shape\[0\] % 4 == 0"):
            bare(**call(padded=(6,)))

    @slow
    def test_a_slice_of_two_rows_takes_one_or_is_not_exported(self):
        shapes = [{0: Dim("rows", min=1)}]
        try:
            self.export(
                lambda x: (x[-2:].mean(0), x[:2].sum(0)), torch.randn(3, 4), dynamic_shapes=shapes
            )
        except aoti_runner.ExportError as error:
            self.assertRegex(str(error), "rows = 1, in the declared range")
        else:
            self.assert_as_eager(torch.tensor([[5.0, 6, 7, 8]]))

    @slow
    def test_a_size_of_one_that_tracing_gets_wrong_is_never_answered(self):
        def forward(x):
            return x.squeeze().softmax(0)

        with self.assertRaisesRegex(aoti_runner.ExportError, "rows = 1, in the declared range"):
            self.export(forward, torch.randn(3, 4), dynamic_shapes=[{0: Dim("rows", min=1)}])
        self.export(
            lambda x: x + 1 if x.shape[0] > 1 else x,
            torch.randn(3, 4),
            dynamic_shapes=[{0: Dim.AUTO}],
        )
        self.assert_as_eager(torch.randn(2, 4))
        with self.assertRaisesRegex(Invalid, r"\[1, 4\]"):
            self.model(torch.randn(1, 4))

    def test_no_choice_of_kernel_or_relation_narrows_a_range(self):
        def forward(x, past, new, mask):
            both = torch.cat([past, new])
            torch._check(mask.shape[0] >= both.shape[0])
            return x.mean(), x.bfloat16().t().contiguous() * 2, both * mask[: both.shape[0]]

        shapes = [
            {0: Dim("rows", min=1, max=9000), 1: Dim("columns", min=1, max=90)},
            *[[Dim.AUTO]] * 3,
        ]
        self.export(
            forward, (torch.rand(5, 7), *map(torch.randn, (6, 3, 11))), dynamic_shapes=shapes
        )
        self.assert_as_eager(torch.rand(9000, 90), *map(torch.randn, (0, 1, 1)))

    @slow
    def test_a_range_that_inductor_narrows_is_restored(self):
        shapes = [{0: Dim("batch", min=1, max=1024)}]
        self.export(nn.Linear(1, 8, bias=False), torch.randn(64, 1), dynamic_shapes=shapes)
        self.assertEqual(str(self.model.signature.inputs[0]), "input: float32[1..1024, 1]")
        for rows in (1, 24, 1024):
            self.assert_as_eager(torch.randn(rows, 1))

    @slow
    def test_a_saved_program_keeps_its_guards(self):
        module = Function(lambda x: functional.pad(x, (0, 1)) if x.shape[0] % 2 else x + 1)
        program = torch.export.export(module, (torch.randn(8),), dynamic_shapes=[[Dim.AUTO]])
        torch.export.save(program, self.folder / "program.pt2")
        loaded = torch.export.load(self.folder / "program.pt2")
        model = aoti_runner.load(aoti_runner.export(loaded, None, self.folder / "m.pt2"))
        self.assertEqual(model(np.zeros(4, np.float32)).tolist(), [1] * 4)
        with self.assertRaisesRegex(Invalid, r"x.shape\[0\] % 2"):
            model(np.zeros(5, np.float32))

    @slow
    def test_strides_are_recorded(self):
        example = torch.randn(5, 4, 3).permute(1, 0, 2)
        self.export(
            lambda x: x.permute(1, 0, 2).reshape(-1) * 2,
            example,
            dynamic_shapes=[[Dim.DYNAMIC] * 3],
            inductor_configs={"size_asserts": False},
        )
        self.assert_as_eager(torch.randn(2, 6, 7))


class ArgumentsTest(ContractTest):
    @slow
    def test_constants_and_defaults_mean_what_they_say(self):
        def forward(x, k, temperature=1.0, scale=None, bias=None, *, mode="sum"):
            x = x if scale is None else x * scale
            return getattr(x.topk(k).values / temperature + bias, mode)()

        x, bias = torch.randn(6), torch.randn(2)
        self.export(forward, (x, 2, 1.0), example_kwargs={"bias": bias})
        self.assert_as_eager(x, 2, bias=bias)
        self.assert_as_eager(x, 2, 1.0, None, bias, mode="sum")
        self.assert_as_eager(bias=bias, k=np.int64(2), x=x, temperature=np.float32(1))
        self.assertEqual(self.model(input0=x, input1=2, bias=bias), self.model(x, 2, bias=bias))
        for name, value in (
            ("k", 5),
            ("temperature", 0.5),
            ("scale", x),
            ("mode", "max"),
            ("k", x),
        ):
            with self.assertRaisesRegex(Invalid, f"argument {name}: got "):
                self.model(**{"x": x, "k": 2, "bias": bias, name: value})
        with self.assertRaisesRegex(TypeError, "bias is missing"):
            self.model(x, 2, 1.0, bias)

        # libtorch takes no notice of the contract.
        result = torch._inductor.aoti_load_package(str(self.path))(x, 2, 1.0, bias=bias)
        torch.testing.assert_close(result, forward(x, 2, bias=bias))

    @slow
    def test_a_default_that_differs_from_the_example_is_refused(self):
        self.export(lambda x, gain=1.0: x * gain, (torch.ones(3), float("inf")))
        self.assert_as_eager(torch.ones(3), float("inf"))
        with self.assertRaisesRegex(Invalid, "gain: got 1.0, but the model was compiled with inf"):
            self.model(torch.ones(3))

    def test_a_stock_package_holds_calls_to_the_first(self):
        model = aoti_runner.load(fixture("optional_tensors"))
        x = np.ones(4, np.float32)
        with self.assertRaisesRegex((TypeError, Invalid), "input[12]"):
            model(x, x, None, 1.0)
        for rest in ((1.0,), (np.float32(1),), ()):
            self.assertEqual(model(x, None, x, *rest).tolist(), [2] * 4)
        with self.assertRaisesRegex(Invalid, "input3: got 0.5, but an earlier call gave 1.0"):
            model(x, None, x, 0.5)

    def test_a_write_that_cannot_reach_the_caller_is_an_error(self):
        model = aoti_runner.load(fixture("mutates_input"))
        step = np.ones((4, 4), np.float32)
        read_only = np.zeros((4, 4), np.float32)
        read_only.flags.writeable = False
        fields = np.zeros((4, 4), [("value", np.float32), ("tag", np.uint8)])
        for array in (read_only, np.zeros((4, 4), ">f4"), fields["value"]):
            with self.assertRaisesRegex(Invalid, "writes to this input"):
                model(array, step)
            self.assertEqual(model(step.copy(), array).shape, (4, 4))
        with self.assertRaisesRegex(Invalid, "shares memory"):
            model(step, step.T)


class StateTest(ContractTest):
    def test_state_that_pytorch_forgets_is_not_exported(self):
        class Cell(nn.Module):
            def __init__(self):
                super().__init__()
                self.h = nn.Buffer(torch.zeros(16))

            def forward(self, x):
                self.h = self.h + x
                return self.h * 2

        x = torch.ones(16)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.export(nn.Sequential(Cell()), x)
        except aoti_runner.ExportError as error:
            self.assertIn("second call", str(error))
        else:
            self.assertEqual([self.model(x)[0].item() for _ in range(3)], [2, 4, 6])


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 16)
        self.decoder = nn.Linear(16, 20, bias=False)
        self.decoder.weight = self.embedding.weight
        self.head = nn.Linear(20, 3)
        self.gain = nn.Parameter(torch.rand(()))
        self.unused = nn.Parameter(torch.rand(2))

    def forward(self, tokens):
        return self.head(self.decoder(self.embedding(tokens))) * self.gain


class WeightsTest(ContractTest):
    def test_every_weight_can_be_replaced(self):
        tokens = torch.tensor([3, 1, 4])
        self.export(Classifier(), tokens)
        for left_out in ("embedding.weight", "decoder.weight", None):
            self.module = Classifier()
            state = {k: v.clone() for k, v in self.module.state_dict().items() if k != left_out}
            self.model.weights.update(state)
            self.assert_as_eager(tokens)

        save_file(state, self.folder / "new.safetensors")
        save_file({"tokens": tokens}, self.folder / "in.safetensors")
        save_file({"output0": self.module(tokens).detach()}, self.folder / "out.safetensors")
        options = ["--weights=new.safetensors", "-i", "in.safetensors", "--expect=out.safetensors"]
        self.assertIn("matches", run(AOTI, "run", self.path, *options, cwd=self.folder))
        with self.assertRaisesRegex(Invalid, "tied to .* but their new values differ"):
            self.model.weights.update(state | {"decoder.weight": torch.zeros(20, 16)})

    @slow
    def test_a_frozen_weight_may_be_given_only_unchanged(self):
        self.export(Classifier(), torch.tensor([3, 1, 4]), freezing=True)
        state = self.module.state_dict()
        self.model.weights.update(state)
        with self.assertRaisesRegex(Invalid, "head.bias: another value of it was compiled"):
            self.model.weights.update(state | {"head.bias": torch.zeros(3)}, ignore_unknown=True)

    def test_a_contract_of_a_later_version_is_refused(self):
        self.export(nn.ReLU(), torch.ones(2))
        later = self.folder / "later.pt2"
        with zipfile.ZipFile(self.path) as source, zipfile.ZipFile(later, "w") as copy:
            for name in source.namelist():
                is_contract = name.endswith("_contract.json")
                copy.writestr(
                    name, json.dumps({"version": 2}) if is_contract else source.read(name)
                )
        with self.assertRaisesRegex(aoti_runner.UnsupportedError, "version 2.*update aoti-runner"):
            aoti_runner.load(later)


_PACK_INT4 = """
import sys, torch, aoti_runner
from safetensors.torch import save_file

class Int4(torch.nn.Module):
    def __init__(self, is_scaled):
        super().__init__()
        weight = torch.randn(128, 4, 32)
        low, high = weight.aminmax(dim=2, keepdim=True)
        levels = ((weight - low) / (high - low) * (15 if is_scaled else 13)).round().int()
        packed = torch.ops.aten._convert_weight_to_int4pack_for_cpu(levels.view(128, 128), 1)
        self.packed, self.factors = torch.nn.Buffer(packed), torch.nn.Buffer(torch.rand(4, 128, 2))

    def forward(self, x):
        return torch.ops.aten._weight_int4pack_mm_for_cpu(x, self.packed, 32, self.factors)

x = torch.randn(2, 128)
save_file({"input0": x}, "in.safetensors")
for name in ("scaled", "unscaled", "exported"):
    module = Int4(name == "scaled")
    save_file({"output0": module(x)}, f"{name}.safetensors")
    if name == "exported":
        aoti_runner.export(module, x, f"{name}.pt2")
    else:
        program = torch.export.export(module, (x,))
        torch._inductor.aoti_compile_and_package(
            program, package_path=f"./{name}.pt2", inductor_configs={"cpp.vec_isa_ok": True}
        )
"""


@unittest.skipUnless(torch.backends.cpu.get_cpu_capability() == "AVX512", "needs AVX-512")
class Int4Test(FolderTest):
    def run_package(self, name, **variables):
        options = ["-i", "in.safetensors", f"--expect={name}.safetensors"]
        return run(AOTI, "run", f"{name}.pt2", *options, env=variables, cwd=self.folder)

    def pack(self, capability):
        env = with_module(ATEN_CPU_CAPABILITY=capability)
        (self.folder / "pack.py").write_text(_PACK_INT4)
        run(sys.executable, "pack.py", env=env, cwd=self.folder)

    @slow
    def test_weights_packed_for_avx2_are_right_or_refused(self):
        self.pack("avx2")
        self.assertIn("matches", self.run_package("scaled"))
        self.assertIn("matches", self.run_package("exported"))
        self.assertIn("which processor", run(AOTI, "check", self.folder / "unscaled.pt2"))
        with self.assertRaisesRegex(AssertionError, "ATEN_CPU_CAPABILITY"):
            self.run_package("unscaled")
        self.assertIn("matches", self.run_package("unscaled", ATEN_CPU_CAPABILITY="avx2"))

    @slow
    def test_weights_packed_for_avx512_are_right_under_avx2(self):
        self.pack("avx512")
        for name in ("scaled", "unscaled", "exported"):
            self.assertIn("matches", self.run_package(name, ATEN_CPU_CAPABILITY="avx2"))
