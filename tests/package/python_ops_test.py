"""Python functions and libraries as custom ops."""

import gc
import signal
import sys
import unittest
import weakref
from typing import Any

import aoti_runner
import numpy as np
import numpy.typing as npt

from tests.package.support import MATRIX_PLUGIN, assert_close, fixture, load_case


def scale(x: npt.NDArray[np.float32], factor: float) -> np.ndarray:
    return x * np.float32(factor)


def multiples(x, count: int) -> list[np.ndarray]:
    return [scale(x, factor + 2) for factor in range(count)]


def head_tail(x, count: int) -> tuple[np.ndarray, list[np.ndarray]]:
    return -x, multiples(x, count)


def maybe(x, present: bool) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    return x * 2, x * 3 if present else None, x * 4


def accumulate(total, x):
    total += x


def accumulate_each(totals, x):
    for total in totals:
        total += x


def exchange(kept, x):
    old, kept[...] = kept.copy(), x
    return old


class PythonOpsTest(unittest.TestCase):
    def assert_matches_eager(self, name, ops, cases=("default",)):
        model = aoti_runner.load(fixture(name), ops=ops)
        del ops
        gc.collect()
        for case in cases:
            inputs, expected = load_case(name, case)
            assert_close(model.run(inputs), expected)

    def test_a_library_in_each_spelling(self):
        for ops in (MATRIX_PLUGIN, [str(MATRIX_PLUGIN)], aoti_runner.Ops(MATRIX_PLUGIN)):
            self.assert_matches_eager("op_scale", ops)

    def test_every_kind_of_result(self):
        functions = {"scale": scale, "multiples": multiples, "head_tail": head_tail, "maybe": maybe}
        functions["negate.out_of_place"] = lambda x: -x
        functions["positives"] = lambda x: x[x > 0]
        functions["column_major"] = lambda x: np.asfortranarray(x * 2)
        ops = aoti_runner.Ops({f"matrix::{name}": op for name, op in functions.items()})
        ops.define("matrix::pair", lambda x: (x * 2, x * 3), "(Tensor) -> (Tensor, Tensor)")
        ops.define("matrix::with_rank", lambda x: (x * 2, x.ndim), "(Tensor) -> (Tensor, int)")
        self.assert_matches_eager("op_results", ops, ("default", "positive", "negative"))

    def test_mutation(self):
        ops = aoti_runner.Ops()
        ops.define("matrix::accumulate", accumulate, "(Tensor(a!), Tensor) -> ()")
        ops.define("matrix::accumulate_each", accumulate_each, "(Tensor(a!)[], Tensor) -> ()")
        ops.define("matrix::exchange", exchange, "(Tensor(a!), Tensor) -> Tensor")
        self.assert_matches_eager("op_mutation", ops, ("default", "second", "third"))

    def test_every_kind_of_argument(self):
        seen: list[Any] = []

        def spy(x, factor, *defaults):
            seen[:] = defaults
            return scale(x, factor)

        ops = aoti_runner.Ops()
        schema = """(Tensor x, float factor, *, int a=-3, bool b=True, str c="mean", int[] d=[1, 2],
            float[] e=[0.5], bool[] f=[False], int[] g=[], ScalarType h=long, Tensor? i=None,
            Device j="cuda:1") -> Tensor"""
        ops.define("matrix::scale", spy, schema)
        self.assert_matches_eager("op_scale", ops)
        self.assertEqual(
            seen, [-3, True, "mean", [1, 2], [0.5], [False], [], "int64", None, "cuda:1"]
        )

    def failure_of(self, function, kind=aoti_runner.ModelError):
        ops = aoti_runner.Ops()
        ops.define("matrix::scale", function, "(Tensor, float) -> Tensor")
        with self.assertRaises(kind) as caught:
            aoti_runner.load(fixture("op_scale"), ops=ops)(*load_case("op_scale")[0])
        return caught.exception

    def test_an_exception_fails_the_run_and_is_its_cause(self):
        error = self.failure_of(lambda x, factor: {}["key"])
        self.assertRegex(str(error), "matrix::scale.*KeyError")
        self.assertIsInstance(error.__cause__, KeyError)

        def interrupt(x, factor):
            raise KeyboardInterrupt

        self.failure_of(interrupt, KeyboardInterrupt)

    def test_ctrl_c_is_never_lost_whenever_it_comes(self):
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # It may be ignored.
        self.addCleanup(signal.signal, signal.SIGINT, inherited)
        model = aoti_runner.load(fixture("op_scale"), ops={"matrix::scale": scale})

        def interrupt_as_a_callback_begins(frame, event, _):
            if event == "call" and frame.f_code is scale.__code__:
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

        self.addCleanup(sys.setprofile, None)
        sys.setprofile(interrupt_as_a_callback_begins)
        self.assertRaises(KeyboardInterrupt, model, *load_case("op_scale")[0])
        self.failure_of(lambda x, factor: signal.raise_signal(signal.SIGINT), KeyboardInterrupt)
        self.assertIs(signal.getsignal(signal.SIGINT), signal.default_int_handler)

    def test_a_wrong_result_is_an_error(self):
        for function, message in (
            (lambda x, factor: None, "did not set result 0"),
            (lambda x, factor: "text", "result 0: expected a NumPy array"),
            (lambda x, factor: x[:1], r"expected float32\[4, 4\], got float32\[1, 4\]"),
            (lambda x, factor: (x, x), "set result 1"),
            (lambda x, factor: [x], "must be Tensor"),
            (lambda x, factor: x.fill(0), "read-only"),
        ):
            self.assertRegex(str(self.failure_of(function)), message)

    def test_arguments_are_views_that_outlive_their_input_and_their_model(self):
        kept = []

        def keep(x, factor: float):
            kept.append(x)
            return x

        (x,), _ = load_case("op_scale")
        original, reference = x.copy(), weakref.ref(x)
        aoti_runner.load(fixture("op_scale"), ops={"matrix::scale": keep})(x)
        self.assertTrue(np.shares_memory(kept[0], x))
        del x
        np.testing.assert_array_equal(kept[0], original)
        kept.clear()
        self.assertIsNone(reference())

    def test_a_view_of_the_models_own_memory_outlives_it(self):
        kept = []

        def keep(x, factor: float):
            kept.append(x)
            return scale(x, factor)

        with aoti_runner.load(fixture("op_scale"), ops={"matrix::scale": keep}) as model:
            model(*load_case("op_scale")[0])
            before = kept[1].copy()
            model(np.zeros((4, 4), np.float32))
        np.testing.assert_array_equal(kept[1], before)

    def test_a_result_that_the_function_keeps_is_left_alone(self):
        result = np.ones((4, 4), np.float32)

        def cached(x, factor: float):
            return result

        model = aoti_runner.load(fixture("op_scale"), ops={"matrix::scale": cached})
        self.assertEqual(model(np.full((4, 4), 3, np.float32))[0, 0], -2)
        self.assertTrue((result == 1).all())

    def test_an_annotation_that_no_op_can_have(self):
        def takes_a_dict(x: dict[str, int]) -> None: ...

        with self.assertRaisesRegex(TypeError, "demo::op.*give it a schema"):
            aoti_runner.Ops({"demo::op": takes_a_dict})
