"""Loading and calling a model from Python."""

import array
import gc
import io
import itertools
import json
import pickle
import re
import shutil
import sys
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import aoti_runner
import numpy as np
from aoti_runner import _abi, _pytree

from tests.package.support import (
    EXAMPLES,
    MATRIX_PLUGIN,
    ROOT,
    FolderTest,
    assert_close,
    fixture,
    load_case,
    run,
    with_module,
)

# Convolutions, an exception through a model's parallel region, and one that the model prints.
_RUN_AND_FAIL = """
import zipfile
from tests.package.support import fixture, load_case

aoti_runner.load(fixture("frozen_layers")).run(load_case("frozen_layers")[0])
(indices,), _ = load_case("embedding")
package = zipfile.ZipFile(fixture("embedding"))
(library,) = (package.read(name) for name in package.namelist() if name.endswith(".so"))
for bad in (indices + 10**6, indices.astype("int32")):
    try:
        aoti_runner.load(library)(bad)
    except aoti_runner.Error as error:
        print(error)
"""


class Pair(NamedTuple):
    first: int
    second: int


class OnlyDLPack:
    """A tensor of some other library, from before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self):
        return self.array.__dlpack__()


class CallTest(unittest.TestCase):
    def setUp(self):
        self.mlp = aoti_runner.load(fixture("mlp"))
        (self.x,), self.expected = load_case("mlp")

    def test_takes_any_layout_and_any_producer(self):
        read_only = self.x.copy()
        read_only.flags.writeable = False
        reversed_rows = self.x[::-1].copy()[::-1]
        layouts = [
            self.x,
            np.asfortranarray(self.x),
            reversed_rows,
            read_only,
            self.x.astype(">f4"),
        ]
        packed = np.zeros(self.x.shape, [("pad", "u1"), ("x", "f4")])["x"]
        packed[...] = self.x
        flat = memoryview(array.array("f", self.x.ravel())).cast("B")
        subclass = self.x.view(np.recarray)
        for x in (*layouts, packed, flat.cast("f", self.x.shape), subclass, OnlyDLPack(self.x)):
            assert_close([self.mlp(x)], self.expected)
        assert_close([aoti_runner.load(fixture("mlp").read_bytes())(self.x)], self.expected)

    def test_follows_keywords_and_nesting(self):
        model = aoti_runner.load(fixture("signature"))
        (*positional, scale, bias, offset, unused), expected = load_case("signature")
        extras = {"offset": offset, "bias": bias}
        result = model(*positional, unused=unused, extras=extras, scale=scale)
        self.assertEqual(list(result), ["sum", "pooled", "shifted"])
        assert_close(result.values(), expected)
        assert_close(model(*positional, scale, extras, unused).values(), expected)

        with self.assertRaisesRegex(TypeError, "unused is missing; x is unknown.*as keywords"):
            model(*positional, scale=scale, extras=extras, x=unused)
        with self.assertRaisesRegex(TypeError, r"extras: expected the keys \['bias', 'offset'\]"):
            model(*positional, scale, {"bias": bias}, unused)

    def test_returns_none_and_leaves_out_mutated_parameters(self):
        plus_one, nothing, seven = aoti_runner.load(fixture("none_output"))(np.zeros(2, np.float32))
        self.assertEqual((plus_one.tolist(), nothing, seven), ([1, 1], None, 7))
        inputs, expected = load_case("mutates_parameter")
        assert_close(aoti_runner.load(fixture("mutates_parameter"))(*inputs), expected)

    def test_copies_nothing(self):
        inputs, _ = load_case("mutates_input")
        before = [x.copy() for x in inputs]
        aoti_runner.load(fixture("mutates_input"))(*inputs)
        self.assertFalse(all(map(np.array_equal, inputs, before)))

        whole, same, row, *_ = aoti_runner.load(fixture("aliased_outputs"))(
            *load_case("aliased_outputs")[0]
        )
        self.assertTrue(np.shares_memory(whole, row) and np.shares_memory(whole, same))
        self.assertFalse(whole.flags.owndata)
        self.assertTrue(whole.flags.writeable)

    def test_a_call_leaks_nothing(self):
        def calls():
            for _ in range(2000):
                self.mlp(self.x)
                self.mlp.run([OnlyDLPack(self.x)], timeout=60, seed=2**63)
                self.assertRaises(ValueError, self.mlp, self.x[:, :1])

        calls()
        gc.collect()
        blocks = sys.getallocatedblocks()
        calls()
        gc.collect()
        self.assertLess(sys.getallocatedblocks(), blocks + 200)

    def test_outputs_outlive_the_model_and_then_go(self):
        models = aoti_runner.metrics()["process"]["models"]
        with aoti_runner.load(fixture("mlp")) as model:
            output = model(self.x)
        self.assertEqual(aoti_runner.metrics()["process"]["models"], models)
        assert_close([output], self.expected)
        with self.assertRaisesRegex(ValueError, "closed"):
            model(self.x)

        # The pool hands a freed output's memory out again.
        self.assertLess(len({self.mlp(self.x).ctypes.data for _ in range(100)}), 10)
        references = sys.getrefcount(self.x)
        self.mlp(self.x)
        self.assertEqual(sys.getrefcount(self.x), references)

    def test_a_finalizer_that_outlives_its_model_gets_an_error(self):
        errors = []

        class Owner:
            def __del__(self):
                try:
                    self.model(np.ones((1, 10), np.float32))
                except ValueError as error:
                    errors.append(str(error))

        model = aoti_runner.load(fixture("mlp"))
        owner = Owner()
        owner.model, owner.cycle = model, owner
        del model, owner
        gc.collect()
        self.assertEqual(errors, ["the model is closed"])

    def test_a_returned_class_keeps_its_fields(self):
        leaf = {"type": None, "context": None, "children_spec": []}
        node = {"type": "Top", "context": '[["values"], ["loss"]]', "children_spec": [leaf]}
        record = _pytree.Tree.parse(json.dumps([1, node])).unflatten(iter([7]))
        self.assertEqual((record.values, record["values"], record.loss), (7, 7, None))

    def test_a_named_tuple_keeps_its_fields(self):
        leaf = {"type": None, "context": None, "children_spec": []}

        def returned(kind, context, recorded=None):
            node = {"type": kind, "context": context, "children_spec": [leaf, leaf]}
            return _pytree.Tree.parse(json.dumps([1, node]), recorded).builder(0)([7, 8])

        self.assertEqual(returned("torch.return_types.topk", "null").indices, 8)
        self.assertIs(type(returned("collections.namedtuple", f"{__name__}.Pair")), Pair)
        self.assertIs(type(returned("collections.namedtuple", "absent.Pair")), tuple)
        for name in ("absent.Pair", f"{__name__}.Pair"):
            result = returned("collections.namedtuple", name, {name: ["low", "high"]})
            self.assertEqual(repr(pickle.loads(pickle.dumps(result))), "Pair(low=7, high=8)")

    def test_errors_are_ordinary_exceptions(self):
        with self.assertRaisesRegex(
            ValueError, r"input 0.*float32\[0..64, 10\].*float64"
        ) as caught:
            self.mlp(self.x.astype(np.float64))
        self.assertIsInstance(pickle.loads(pickle.dumps(caught.exception)), aoti_runner.Error)
        for value in (self.x.tolist(), None, np.array(["text"])):
            with self.assertRaisesRegex(TypeError, "input input0: expected a NumPy array"):
                self.mlp(value)
        self.assertRaises(FileNotFoundError, aoti_runner.load, "absent.pt2")
        self.assertRaises(aoti_runner.BadFormatError, aoti_runner.load, b"not a package")
        self.assertRaises(ValueError, aoti_runner.load, f"{fixture('mlp')}\0")
        self.assertRaises(ValueError, aoti_runner.load, fixture("mlp"), threads=2**32 + 1)
        with self.assertRaisesRegex(aoti_runner.UnsupportedError, "matrix::scale"):
            aoti_runner.load(fixture("op_scale"))
        (indices,), _ = load_case("embedding")
        with self.assertRaisesRegex(RuntimeError, "index out of bounds"):
            aoti_runner.load(fixture("embedding"))(indices + 10**6)
        assert_close([self.mlp(self.x)], self.expected)

    def test_runs_a_model_that_has_no_signature(self):
        model = aoti_runner.load(fixture("mlp", version="2.6.0"))
        self.assertIsNone(model.signature.inputs[0].dtype)
        self.assertEqual(model(self.x).shape, (8, 1))

    def test_releases_the_gil(self):
        model = aoti_runner.load(fixture("resnet18"), threads=1)
        inputs, expected = load_case("resnet18")
        stop = threading.Event()

        def keep_running():
            while not stop.is_set():
                assert_close([model(*inputs)], expected)

        # Python code could never see a run in flight if that held the GIL.
        with ThreadPoolExecutor(1) as pool:
            runs = pool.submit(keep_running)
            deadline = time.monotonic() + 60
            while not (seen := model.metrics()["runs_in_flight"]) and time.monotonic() < deadline:
                time.sleep(0.001)
            stop.set()
            runs.result()
        self.assertEqual(seen, 1)

    def test_many_threads_share_a_model_that_one_closes(self):
        def call(index):
            if index == 400:
                self.mlp.close()
            try:
                assert_close([self.mlp(self.x)], self.expected)
            except aoti_runner.InvalidArgumentError as error:
                return str(error)

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(set(pool.map(call, range(500))), {None, "the model is closed"})


class ModelPartsTest(FolderTest):
    def test_signature(self):
        signature = aoti_runner.load(fixture("signature")).signature
        self.assertEqual(str(signature.inputs[0]), "input0: float32[0..64, 4]")
        self.assertEqual(signature.inputs[6].name, "extras.offset")
        self.assertEqual(signature.inputs[6].dtype, "int64")
        self.assertEqual(signature.outputs, ("sum", "pooled", "shifted"))
        (output,) = aoti_runner.load(fixture("mlp")).signature.output_types
        self.assertEqual(output, aoti_runner.Output("float32", (None, 1)))

    def test_inspect_and_check_give_what_the_command_prints(self):
        command = aoti_runner.PREFIX / "bin/aoti"
        manifest = self.folder / "manifest.json"
        manifest.write_text(run(command, "abi", "dump"))
        described = json.loads(run(command, "inspect", "--json", fixture("mlp")))
        self.assertEqual(aoti_runner.inspect(fixture("mlp")), described)
        checked = json.loads(run(command, "check", "--json", fixture("mlp")))
        self.assertEqual([aoti_runner.check(fixture("mlp"))], checked["models"])
        for target in (None, manifest, json.loads(manifest.read_text())):
            (finding,) = aoti_runner.check(fixture("op_scale"), manifest=target)["findings"]
            self.assertIn("matrix::scale", finding["message"])
        self.assertTrue(aoti_runner.check(fixture("op_scale"), ops=MATRIX_PLUGIN)["ok"])
        self.assertRaises(FileNotFoundError, aoti_runner.inspect, "absent.pt2")

    def test_weights(self):
        model = aoti_runner.load(fixture("mlp"))
        (x,), (expected,) = load_case("mlp")
        weights = model.weights
        self.assertEqual(weights.info["0.weight"], aoti_runner.WeightInfo("float32", (16, 10)))
        self.assertRaises(KeyError, lambda: weights["absent"])
        negated = {"2.weight": -weights["2.weight"]}
        bias = aoti_runner.load(fixture("mlp"), weights={"2.weight": np.zeros((1, 16), "f")})(x)
        with self.assertRaisesRegex(aoti_runner.Error, "absent"):
            weights.update(negated | {"absent": x})
        assert_close([model(x)], [expected])
        weights.update(negated | {"absent": x}, ignore_unknown=True)
        assert_close([model(x)], [2 * bias - expected])
        assert_close(
            [aoti_runner.load(fixture("mlp"), weights=weights.read())(x)], [2 * bias - expected]
        )

    def test_precision(self):
        inputs, (exact,) = load_case("roundable")
        rounded = aoti_runner.load(fixture("roundable"), precision="int8")(*inputs)
        self.assertTrue(1e-3 < np.abs(rounded - exact).max() / np.abs(exact).max() < 0.04)
        with self.assertRaisesRegex(aoti_runner.InvalidArgumentError, "bf16, int8 or int4"):
            aoti_runner.load(fixture("roundable"), precision="float16")

    def test_metadata_and_extra_files(self):
        model = aoti_runner.load(fixture("annotated"))
        self.assertIs(type(model.metadata), dict)
        owners = {"owner": 'Zoë "Z"', "labels": "cat\ndog", "empty": ""}
        self.assertEqual({key: model.metadata[key] for key in owners}, owners)
        self.assertEqual(
            dict(model.files),
            {"configs/run.json": b'{"top_k": 5}', "nothing": b"", "vocabulary.txt": b"a\0b\n"},
        )
        self.assertIsNone(model.files.get("absent"))

    def test_loads_from_an_open_file(self):
        (x,), expected = load_case("mlp")
        just_written = io.BytesIO()
        just_written.write(fixture("mlp").read_bytes())
        with fixture("mlp").open("rb") as file:
            models = [aoti_runner.load(source) for source in (file, just_written)]
            self.assertFalse(file.closed)
        just_written.close()
        for model in models:
            assert_close([model(x)], expected)
        with fixture("mlp").open() as text, self.assertRaisesRegex(TypeError, "rb"):
            aoti_runner.load(text)

    def test_keywords_keep_their_names_beside_constant_ones(self):
        for name, constants in (
            ("constant_keyword_last", {"use_cache": True}),
            ("constant_keywords_first", {"use_cache": True, "past": None, "scale": 0.5}),
        ):
            (input_ids, mask), expected = load_case(name)
            model = aoti_runner.load(fixture(name))
            assert_close([model(mask=mask, input_ids=input_ids, **constants)], expected)
            assert_close([model(mask=mask, input_ids=input_ids)], expected)
            with self.assertRaisesRegex(TypeError, "mask is missing"):
                model(input_ids=input_ids)

    def test_metrics_and_scopes(self):
        model = aoti_runner.load(fixture("mlp"), label="scorer")
        x = np.full((1, 10), np.nan, np.float32)
        with self.assertRaisesRegex(RuntimeError, "NaN"), aoti_runner.scope(check_nan=True):
            model(x)
        model.run([x], threads=1, seed=7)
        metrics = model.metrics()
        self.assertEqual([metrics[key] for key in ("runs", "failed_runs", "timed_runs")], [2, 1, 1])
        self.assertEqual(aoti_runner.metrics()["models"]["scorer"], metrics)
        self.assertIn('aoti_model_runs_total{model="scorer"} 2', aoti_runner.prometheus_metrics())

    def test_a_warning_of_the_load_is_pythons(self):
        (self.folder / "tuning").write_text("damaged")
        with self.assertWarnsRegex(UserWarning, "ignoring the tuning file"):
            aoti_runner.load(fixture("mlp"), tuning=self.folder / "tuning")

    def test_structs_are_laid_out_as_in_c(self):
        baseline = (ROOT / "abi_check/baseline/abi.txt").read_text()
        checked = 0
        for struct, field, offset, size in re.findall(
            r"^field (\w+)\.(\w+): offset (\d+), size (\d+)", baseline, re.M
        ):
            ours = getattr(getattr(_abi, struct, None), field, None)
            if ours is not None:
                self.assertEqual(
                    (ours.offset, ours.size), (int(offset), int(size)), (struct, field)
                )
                checked += 1
        structs = [s for name, s in vars(_abi).items() if name.startswith("Aoti")]
        self.assertEqual(checked, sum(len(s._fields_) for s in structs))

    def test_works_whenever_another_cxx_runtime_is_loaded(self):
        other = "import ctypes; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_{})"
        for scope in ("LOCAL", "GLOBAL"):
            for steps in itertools.permutations([other.format(scope), "import aoti_runner"]):
                script = "\n".join([*steps, _RUN_AND_FAIL])
                printed = run(sys.executable, "-c", script, env=with_module())
                self.assertRegex(printed, "(?s)out of bounds.*unmatched dtype")

    def test_the_example_of_a_python_op(self):
        shutil.copy(fixture("tagger"), self.folder)
        script = EXAMPLES / "python/custom_op.py"
        self.assertIn("(256, 8)", run(sys.executable, script, env=with_module(), cwd=self.folder))
