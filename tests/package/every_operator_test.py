"""Gradients and lite mode, run from the installed wheel."""

import unittest

import aoti_runner
import numpy as np

from tests.package.support import assert_close, fixture, load_case, slow


class MatchesEagerTest(unittest.TestCase):
    def assert_matches(self, name, *cases):
        model = aoti_runner.load(fixture(name))
        for case in ("default", *cases):
            inputs, expected = load_case(name, case)
            assert_close(model.run(inputs), expected)

    def test_the_forces_of_an_interatomic_potential(self):
        model = aoti_runner.load(fixture("gradient_forces"))
        for case in ("default", "second"):
            inputs, expected = load_case("gradient_forces", case)
            for got, wanted in zip(model.run(inputs), expected, strict=True):
                np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-7)

    def test_the_saliency_of_a_cnn(self):
        self.assert_matches("gradient_cnn_saliency", "second")

    def test_the_saliency_of_a_transformer(self):
        self.assert_matches("gradient_transformer_saliency", "second")

    def test_an_mlp_in_lite_mode(self):
        self.assert_matches("lite_mlp", "larger")

    def test_a_cnn_in_lite_mode(self):
        self.assert_matches("lite_cnn")

    def test_a_transformer_in_lite_mode(self):
        self.assert_matches("lite_transformer")

    @slow
    def test_a_language_model_in_lite_mode(self):
        self.assert_matches("lite_llama")
