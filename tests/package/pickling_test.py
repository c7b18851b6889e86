"""Sending a model to another process."""

import contextlib
import copy
import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor

import aoti_runner
import numpy as np

from tests.package.python_ops_test import scale
from tests.package.support import MATRIX_PLUGIN, FolderTest, assert_close, fixture, load_case


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


class PicklingTest(FolderTest):
    def test_a_new_process_runs_it_with_its_ops(self):
        inputs, expected = load_case("op_scale")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            for ops in (MATRIX_PLUGIN, {"matrix::scale": scale}):
                model = aoti_runner.load(fixture("op_scale"), ops=ops)
                assert_close([pool.submit(model, *inputs).result()], expected)

    def test_keeps_its_options_and_a_relative_path(self):
        inputs, _ = load_case("roundable")
        with contextlib.chdir(fixture("roundable").parent):
            model = aoti_runner.load("model.pt2", precision="int8")
        for other in (through_pickle(model), copy.copy(model), copy.deepcopy(model)):
            np.testing.assert_array_equal(other(*inputs), model(*inputs))

    def test_keeps_the_weights_that_were_replaced(self):
        (x,), _ = load_case("mlp")
        given = {"2.weight": np.ones((1, 16), "f"), "absent": x}
        model = aoti_runner.load(fixture("mlp"), weights=given, ignore_unknown_weights=True)
        model.weights.update({"0.weight": -model.weights["0.weight"]}, lend=True)
        np.testing.assert_array_equal(through_pickle(through_pickle(model))(x), model(x))

    def test_models_of_a_package_still_share_their_state(self):
        package = aoti_runner.load_package(fixture("notebook"))
        whole = through_pickle(package)
        pair = through_pickle([package["write"], package["read"]])
        for write, read in (pair, (whole["write"], whole["read"])):
            write.run(load_case("notebook", "write1")[0])
            inputs, expected = load_case("notebook", "read1")
            assert_close(read.run(inputs), expected)

    def test_refuses_what_would_be_another_model(self):
        path = shutil.copy(fixture("add_one"), self.folder)
        model = aoti_runner.load(path)
        pickled = pickle.dumps(model)
        shutil.copy(fixture("add_two"), path)
        with self.assertRaisesRegex(aoti_runner.BadFormatError, "no longer the model"):
            pickle.loads(pickled)
        with self.assertRaisesRegex(TypeError, "has changed or gone"):
            pickle.dumps(model)
        with self.assertRaisesRegex(TypeError, "loaded from memory"):
            pickle.dumps(aoti_runner.load(fixture("mlp").read_bytes()))
