"""Frozen models with their published weights, run from the installed wheel."""

import json

import aoti_runner
import numpy as np

from tests.package.support import FolderTest, case_files, fixture, load_case, run, slow


@slow
class FrozenTest(FolderTest):
    def assert_matches_eager(self, name, cases, rtol):
        model = aoti_runner.load(fixture(name))
        for case in ("default", *cases):
            inputs, (expected,) = load_case(name, case)
            error = np.abs(model(*inputs) - expected).max()
            self.assertLessEqual(error, rtol * np.abs(expected).max(), case)

    def assert_runs_on_our_kernels(self, name, operator):
        """A kernel has a name in the profile only if it is one of those that can be tuned."""
        arguments = "-i", case_files(name)[0], "--profile", self.folder / "profile.json"
        run(aoti_runner.PREFIX / "bin/aoti", "run", fixture(name), *arguments)
        events = json.loads((self.folder / "profile.json").read_text())["traceEvents"]
        kernels = {each["args"].get("kernel") for each in events if operator in each["name"]}
        self.assertTrue(kernels and all(kernels), kernels)

    def test_a_transformer_encoder(self):
        self.assert_matches_eager("pretrained_minilm_frozen", ["one_sentence"], 1e-4)
        self.assert_runs_on_our_kernels("pretrained_minilm_frozen", "linear")

    def test_a_cnn(self):
        self.assert_matches_eager("pretrained_resnet18_frozen", ["second"], 1e-4)
        self.assert_runs_on_our_kernels("pretrained_resnet18_frozen", "convolution")

    def test_int8_weights(self):
        self.assert_matches_eager("pretrained_minilm_int8_weights", ["one_sentence"], 1e-4)
        self.assert_runs_on_our_kernels("pretrained_minilm_int8_weights", "int8pack_mm")

    def test_int8_weights_and_activations(self):
        self.assert_matches_eager("pretrained_minilm_int8", ["one_sentence"], 1e-4)
        self.assert_runs_on_our_kernels("pretrained_minilm_int8", "int_mm")
