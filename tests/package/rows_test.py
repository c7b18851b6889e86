"""The batching that Ray Data and Ray Serve share, without Ray."""

import pickle
import shutil
import unittest
import zipfile

import aoti_runner
import numpy as np
from aoti_runner._bundle import Bundle
from aoti_runner._rows import RowModel

from tests.package.support import MATRIX_PLUGIN, FolderTest, assert_close, fixture, load_case


class RowsTest(unittest.TestCase):
    def setUp(self):
        self.mlp = RowModel(aoti_runner.load(fixture("mlp")), ["x"])

    def test_splits_and_pads_to_the_compiled_sizes(self):
        (x,), (expected,) = load_case("mlp", "max")
        outputs = self.mlp.run(self.mlp.convert({"x": np.tile(x, (3, 1))[:130].tolist()}))
        assert_close(outputs.values(), [np.tile(expected, (3, 1))[:130]])

        fixed = RowModel(aoti_runner.load(fixture("add_one")))
        for count in (1, 4, 9):
            rows = np.arange(4 * count, dtype=np.float32).reshape(count, 4)
            assert_close(fixed.run([rows]).values(), [rows + 1])

    def test_a_refusal_names_the_input(self):
        for value, reason in (
            ([[1] * 9], r"expected the shape \[rows, 10\], got \[1, 9\]"),
            ([1] * 10, "expected the shape"),
            ([], "expected the shape"),
            (None, "expected only numbers"),
            ([["1"] * 10], "expected only numbers"),
            ([[1] * 10, [1]], "its lists differ in length"),
            ([[1e300] * 10], r"expected float32, got 1e\+300"),
        ):
            with self.assertRaisesRegex(aoti_runner.InvalidArgumentError, f"input x: {reason}"):
                self.mlp.convert({"x": value})
        with self.assertRaisesRegex(ValueError, "input x: it is missing"):
            self.mlp.convert({"y": 1})

    def test_a_failing_request_spares_its_batch_mates(self):
        model = RowModel(aoti_runner.load(fixture("embedding")))
        (indices,), (expected,) = load_case("embedding")
        with self.assertRaisesRegex(ValueError, "expected int64, got 0.5"):
            model.convert({"input0": np.full(indices.shape, 0.5)})
        first, failed, last = model.run_each(
            [[indices[:1]], [indices[1:2] + 10**6], [indices[2:4]]]
        )
        self.assertIsInstance(failed, aoti_runner.ModelError)
        assert_close([*first.values(), *last.values()], [expected[:1], expected[2:4]])

    def test_an_output_without_rows_is_refused(self):
        model = RowModel(aoti_runner.load(fixture("big_sum")))
        with self.assertRaisesRegex(aoti_runner.UnsupportedError, "no row for each"):
            model.run(load_case("big_sum")[0])


class BundleTest(FolderTest):
    def test_needs_none_of_its_files(self):
        zipfile.ZipFile(fixture("op_scale")).extractall(self.folder / "files/model")
        plugin = shutil.copy(MATRIX_PLUGIN, self.folder / "files")
        sent = pickle.dumps(Bundle.read(self.folder / "files/model", ops=plugin, threads=1))
        shutil.rmtree(self.folder / "files")
        inputs, expected = load_case("op_scale")
        assert_close(pickle.loads(sent).load().run(inputs), expected)
