"""Frozen models with their published weights, run from the installed wheel."""

import json

import aoti_runner
import numpy as np

from tests.package.support import FolderTest, case_files, fixture, load_case, run, slow


@slow
class FrozenTest(FolderTest):
    def assert_matches_eager(self, name, other_case):
        model = aoti_runner.load(fixture(name))
        for case in ("default", other_case):
            inputs, (expected,) = load_case(name, case)
            error = np.abs(model(*inputs) - expected).max()
            self.assertLessEqual(error, 1e-4 * np.abs(expected).max(), case)

    def assert_runs_on_our_kernels(self, name, operator):
        """A kernel has a name in the profile only if it is one of those that can be tuned."""
        arguments = "-i", case_files(name)[0], "--profile", self.folder / "profile.json"
        run(aoti_runner.PREFIX / "bin/aoti", "run", fixture(name), *arguments)
        events = json.loads((self.folder / "profile.json").read_text())["traceEvents"]
        kernels = {each["args"].get("kernel") for each in events if operator in each["name"]}
        self.assertTrue(kernels and all(kernels), kernels)

    def test_a_transformer_encoder(self):
        self.assert_matches_eager("pretrained_minilm_frozen", "one_sentence")
        self.assert_runs_on_our_kernels("pretrained_minilm_frozen", "linear")

    def test_a_cnn(self):
        self.assert_matches_eager("pretrained_resnet18_frozen", "second")
        self.assert_runs_on_our_kernels("pretrained_resnet18_frozen", "convolution")

    def test_int8_weights(self):
        self.assert_matches_eager("pretrained_minilm_int8_weights", "one_sentence")
        self.assert_runs_on_our_kernels("pretrained_minilm_int8_weights", "linear")

    def test_int8_weights_and_activations(self):
        """A last digit can move an activation by a whole step, under libtorch's loader too."""
        model = aoti_runner.load(fixture("pretrained_minilm_int8"))
        for case in ("default", "one_sentence"):
            inputs, (expected,) = load_case("pretrained_minilm_int8", case)
            cosines = (model(*inputs) * expected).sum(1)
            self.assertGreater(cosines.min(), 0.995, case)
