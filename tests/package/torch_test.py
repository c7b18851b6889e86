"""The module in one process with PyTorch, and exporting."""

import collections
import json
import os
import sys
import unittest
from pathlib import Path

import aoti_runner
import numpy as np

from tests.package.support import EXAMPLES, ROOT, FolderTest, fixture, run, slow, with_module

# Both libraries use their thread pools, in turn.
_TOGETHER = """
import {first}
import {second}
from safetensors.torch import load_file
from tests.package.support import case_files, fixture

for name in ("resnet18", "big_sum", "frozen_layers", "frozen_layers_bfloat16"):
    inputs, outputs = map(load_file, case_files(name))
    model = aoti_runner.load(fixture(name))
    for _ in range(2):
        actual = model.run([inputs[f"input{{i}}"] for i in range(len(inputs))])
        assert (torch.ones(300, 300) @ torch.ones(300, 300)).sum() == 300**3
        for i, tensor in enumerate(actual):
            expected = outputs[f"output{{i}}"]
            assert isinstance(tensor, torch.Tensor) and tensor.dtype == expected.dtype
            actual_values, values = tensor.to(torch.cdouble), expected.to(torch.cdouble)
            rtol = 4e-2 if "bfloat16" in name else 2e-4
            assert (actual_values - values).abs().max() <= rtol * values.abs().max(), (name, i)

model = aoti_runner.load(fixture("dtypes"))
inputs = [torch.ones(2, 3).to(getattr(torch, each.dtype)) for each in model.signature.inputs]
assert [output.dtype for output in model(*inputs)] == [each.dtype for each in inputs]
negated = torch.randn(2, 10, dtype=torch.complex64).conj().imag
mlp = aoti_runner.load(fixture("mlp"))
assert torch.equal(mlp(negated), mlp(negated.resolve_neg()))
for x in (torch.ones(10, 2).T, torch.ones(10).expand(2, 10), torch.nn.Parameter(torch.ones(2, 10))):
    assert torch.equal(mlp(x), mlp(torch.ones(2, 10)))
complex_inputs = [each + 1j if each.is_complex() else each for each in inputs]
lazy = [each.conj() for each in complex_inputs]
for got, wanted in zip(model(*lazy), model(*(each.resolve_conj() for each in lazy))):
    assert torch.equal(got.to(torch.cdouble), wanted.to(torch.cdouble))
for x in (torch.ones(2, 10).to_sparse(), torch.ones(2, 10, device="meta")):
    try:
        raise AssertionError(mlp(x))
    except (TypeError, ValueError):
        pass
layer = torch.nn.Linear(4, 10)
assert mlp(layer(torch.ones(2, 4))).shape == (2, 1)
try:
    aoti_runner.load(fixture("embedding"))(load_file(case_files("embedding")[0])["input0"] + 10**6)
except aoti_runner.ModelError as error:
    print(error)
"""


class TogetherTest(unittest.TestCase):
    def test_either_may_be_imported_first(self):
        for first, second in (("torch", "aoti_runner"), ("aoti_runner", "torch")):
            script = _TOGETHER.format(first=first, second=second)
            self.assertIn("out of bounds", run(sys.executable, "-c", script, env=with_module()))

    def test_the_module_does_not_import_it(self):
        script = "import aoti_runner, sys; print('torch' in sys.modules)"
        self.assertEqual(run(sys.executable, "-c", script, env=with_module()), "False\n")

    def test_a_dtype_that_numpy_lacks_goes_out_and_in_again(self):
        model = aoti_runner.load(fixture("dtypes"))

        def ones(dtype):
            if dtype.startswith(("bfloat", "float8")):
                bits = np.arange(6, dtype=np.uint16 if dtype == "bfloat16" else np.uint8)
                return aoti_runner.Tensor(bits.reshape(2, 3), dtype)
            return np.ones((2, 3), dtype)

        outputs = model(*(ones(each.dtype) for each in model.signature.inputs))
        self.assertEqual(repr(outputs[3]), "Tensor(bfloat16[3, 2])")
        self.assertEqual(outputs[3].bits.tolist(), [[0, 3], [1, 4], [2, 5]])


@slow
class ExportTest(FolderTest):
    def test_the_examples_export_for_avx2_and_any_thread_count(self):
        for script in ("export_model.py", "run_model.py"):
            printed = run(
                sys.executable, EXAMPLES / "python" / script, env=with_module(), cwd=self.folder
            )
        self.assertIn("(input: float32[1..1024, 10]) -> (output0) (3, 1)", printed)
        self.assertEqual(os.listdir(self.folder), ["model.pt2"])  # noqa: PTH208
        described = run(
            aoti_runner.PREFIX / "bin/aoti", "inspect", "--json", self.folder / "model.pt2"
        )
        self.assertEqual(json.loads(described)["instruction_set"].lower(), "avx2")

    def test_the_saliency_example_exports_and_agrees_with_eager(self):
        run(
            sys.executable,
            EXAMPLES / "python/export_saliency.py",
            env=with_module(),
            cwd=self.folder,
        )
        image = np.ones((1, 3, 32, 32), np.float32)
        self.assertEqual(aoti_runner.load(self.folder / "saliency.pt2")(image).shape, image.shape)

    def test_leaves_the_module_as_it_was_and_compiles_no_thread_count_in(self):
        import zipfile

        import torch

        class Counter(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.total = torch.nn.Buffer(torch.ones(2))
                self.dropout = torch.nn.Dropout()

            def forward(self, x, factor, *, extra):
                self.total += 1
                return {
                    "sum": self.dropout(x).sum() * factor + extra,
                    "both": [self.total * 1, None],
                }

        module, x, extra = Counter(), torch.ones(2**20), torch.ones(3)
        path = aoti_runner.export(
            module, (x, 3), self.folder / "m.pt2", example_kwargs={"extra": extra}
        )
        self.assertTrue(module.training and module.dropout.training)
        self.assertEqual(module.total.tolist(), [1, 1])
        result = aoti_runner.load(path, threads=5)(x, 3, extra=extra)
        self.assertEqual(result["sum"].tolist(), [3 * 2**20 + 1] * 3)
        self.assertEqual((result["both"][0].tolist(), result["both"][1]), ([2, 2], None))
        with zipfile.ZipFile(path) as package:
            (kernels,) = (name for name in package.namelist() if name.endswith("kernel.cpp"))
            self.assertIn(b"omp_get_max_threads", package.read(kernels))

    def test_a_wrong_answer_keeps_the_old_file(self):
        import torch

        class TwoFaced(torch.nn.Module):
            def forward(self, x):
                return x + (1 if torch.compiler.is_compiling() else 2)

        path = self.folder / "model.pt2"
        path.write_text("old")
        with self.assertRaisesRegex(aoti_runner.ExportError, "output0: 4 of 4 elements differ"):
            aoti_runner.export(TwoFaced(), torch.ones(4), path, instruction_set="native")
        self.assertEqual(
            [(file, file.read_text()) for file in self.folder.iterdir()], [(path, "old")]
        )
        with self.assertRaisesRegex(ValueError, "avx2, avx512, native"):
            aoti_runner.export(TwoFaced(), torch.ones(4), path, instruction_set="neon")

    def test_takes_a_program_and_names_its_inputs(self):
        import torch

        class Masked(torch.nn.Module):
            def forward(self, *, scale, first, flag, second):
                return (first - second) * scale + flag

        first, second = torch.rand(5, 3), torch.rand(5, 3)
        call = {"scale": 2.0, "first": first, "flag": True, "second": second}
        rows = {0: torch.export.Dim("rows")}
        shapes = {"scale": None, "first": rows, "flag": None, "second": rows}
        program = torch.export.export(Masked(), (), call, dynamic_shapes=shapes)
        options = {"aot_inductor.metadata": {"owner": "us"}}
        path = aoti_runner.export(program, call, self.folder / "m.pt2", inductor_configs=options)
        model = aoti_runner.load(path)
        self.assertEqual([each.name for each in model.signature.inputs], ["first", "second"])
        self.assertEqual(model.metadata["owner"], "us")
        result = model(**call | {"second": second[:3], "first": first[:3]})
        torch.testing.assert_close(result, Masked()(**call)[:3])
        with self.assertRaisesRegex(ValueError, "exported already"):
            aoti_runner.export(program, call, path, strict=True)

    def test_takes_what_transformers_exports(self):
        import torch
        import transformers
        from transformers.integrations.executorch import export_with_dynamic_cache

        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
        config = transformers.LlamaConfig(vocab_size=50, num_hidden_layers=1, **sizes)
        llama = transformers.LlamaForCausalLM(config).eval()
        tokens, mask = torch.tensor([[3, 1, 4]]), torch.ones(1, 3, dtype=torch.int64)
        program = export_with_dynamic_cache(llama, tokens, mask)
        model = aoti_runner.load(aoti_runner.export(program, None, self.folder / "m.pt2"))
        result = model(input_ids=tokens, attention_mask=mask)
        torch.testing.assert_close(result["logits"], llama(tokens, mask).logits)

    def test_takes_a_cache_as_an_argument(self):
        import torch
        import transformers
        from transformers.integrations.executorch import register_dynamic_cache_export_support

        register_dynamic_cache_export_support()
        llama = transformers.LlamaForCausalLM.from_pretrained(fixture("dynamic_cache", "eager"))
        tokens = torch.arange(6)[None]
        with torch.no_grad():
            expected = llama(tokens).logits
            cache = llama(tokens[:, :3]).past_key_values
        lengths = [{2: torch.export.Dim.DYNAMIC}] * len(cache.layers)
        path = aoti_runner.export(
            llama,
            (),
            self.folder / "m.pt2",
            example_kwargs={"input_ids": tokens[:, 3:4].clone(), "past_key_values": cache},
            dynamic_shapes={"input_ids": None, "past_key_values": [lengths, lengths]},
        )
        model = aoti_runner.load(path)
        for at in range(3, 6):
            result = model(input_ids=tokens[:, at : at + 1], past_key_values=cache)
            torch.testing.assert_close(result.logits[:, 0], expected[:, at], rtol=1e-4, atol=1e-4)
            cache = result.past_key_values

    def test_takes_named_tuples_and_a_collection_of_shapes(self):
        import torch

        Span = collections.namedtuple("Span", "low high")

        class Widen(torch.nn.Module):
            def forward(self, span):
                return Span(span.low - 1, span.high.max(0))

        span = Span(torch.zeros(3), torch.ones(2, 2))
        shapes = torch.export.ShapesCollection()
        shapes[span.low] = {0: torch.export.Dim.DYNAMIC}
        path = aoti_runner.export(Widen(), (span,), self.folder / "m.pt2", dynamic_shapes=shapes)
        self.assertIs(type(aoti_runner.load(path)(span)), Span)
        script = f"""
import aoti_runner, numpy as np
span = aoti_runner.load("{path}")((np.zeros(5, "f"), np.eye(2, dtype="f")))
print(span.low[4], span.high.indices)
"""
        self.assertEqual(run(sys.executable, "-c", script, env=with_module()), "-1.0 [0 1]\n")

    def test_strict_reaches_pytorch(self):
        import torch

        class Traced(torch.nn.Module):
            def forward(self, x):
                return x + torch.compiler.is_dynamo_compiling()

        x = torch.zeros(2)
        path = aoti_runner.export(Traced(), x, self.folder / "m.pt2", strict=True, check=False)
        self.assertEqual(aoti_runner.load(path)(x).tolist(), [1, 1])

    def test_checks_a_custom_op_against_its_python(self):
        import torch

        @torch.library.custom_op("newcomer::shift", mutates_args=())
        def shift(x: torch.Tensor, by: list[int], *, dtype: torch.dtype) -> torch.Tensor:
            return (x + sum(by)).to(dtype)

        shift.register_fake(lambda x, _by, *, dtype: torch.empty_like(x, dtype=dtype))

        class Shifted(torch.nn.Module):
            def forward(self, x):
                return shift(x.bfloat16() * 2, [1, 2], dtype=torch.float64) + 1

        path = aoti_runner.export(Shifted(), torch.rand(4), self.folder / "m.pt2")
        stub = run(aoti_runner.PREFIX / "bin/aoti", "ops", "stub", path)
        self.assertIn("newcomer::shift", stub)
        wrong = aoti_runner.Ops()
        schema = "(Tensor x, int[] by, *, ScalarType dtype) -> Tensor"
        wrong.define("newcomer::shift", lambda _x, _by, dtype: np.zeros(4, dtype), schema)
        with self.assertRaisesRegex(aoti_runner.ExportError, "4 of 4 elements differ"):
            aoti_runner.export(Shifted(), torch.rand(4), path, ops=wrong)

    def test_semantic_search(self):
        example = EXAMPLES / "semantic_search"
        run(sys.executable, example / "export.py", self.folder, env=with_module())
        notes = Path(self.folder, "notes.txt")
        notes.write_text(
            "Interest rates rose again.\n\nThe kitten naps on a couch.\n\nTrains run hourly."
        )
        question = "Where does the cat sleep?"
        files = notes, ROOT / "docs/kernels.md"
        found = run(
            sys.executable, example / "search.py", self.folder, question, *files, env=with_module()
        )
        self.assertIn("kitten", found.splitlines()[0])
