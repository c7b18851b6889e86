"""Timeouts, cancelling and Ctrl-C."""

import contextlib
import math
import os
import random
import signal
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import aoti_runner
import numpy as np

from tests.package.support import assert_close, fixture, load_case


class HeldModelTest(unittest.TestCase):
    """Another thread has the model's only instance, for as long as a test likes."""

    def setUp(self):
        self.begun, self.may_go_on = threading.Event(), threading.Event()

        def scale(x, factor: float):
            self.begun.set()
            self.may_go_on.wait(60)
            return x * np.float32(factor)

        ops = {"matrix::scale": scale}
        self.model = aoti_runner.load(fixture("op_scale"), ops=ops, max_instances=1)
        self.inputs, self.expected = load_case("op_scale")
        self.pool = self.enterContext(ThreadPoolExecutor(2))
        self.addCleanup(self.may_go_on.set)

    def hold(self, **options):
        held = self.pool.submit(self.model.run, self.inputs, **options)
        self.begun.wait()
        return held

    def once_a_run_waits(self, action):
        def act():
            while not self.model.metrics()["runs_waiting"]:
                time.sleep(0.001)
            action()

        self.pool.submit(act)

    def assert_ends_well(self, held):
        self.assertFalse(held.done())
        self.may_go_on.set()
        assert_close(held.result(), self.expected)

    def test_a_timeout_includes_the_wait(self):
        held = self.hold()
        with self.assertRaisesRegex(TimeoutError, "timeout of 0.05 s") as caught:
            self.model.run(self.inputs, timeout=0.05)
        self.assertIsInstance(caught.exception, aoti_runner.Error)
        self.assert_ends_well(held)

    def test_another_thread_cancels(self):
        cancellation = aoti_runner.Cancellation()
        held = self.hold(cancellation=cancellation)
        cancellation.cancel()
        self.may_go_on.set()
        self.assertRaises(aoti_runner.CancelledError, held.result)
        self.assertTrue(cancellation.is_cancelled)
        assert_close(self.model.run(self.inputs), self.expected)

    def test_ctrl_c_does_not_wait_for_the_run_to_end(self):
        self.enterContext(handling(signal.SIGINT, signal.default_int_handler))
        held = self.hold()
        self.once_a_run_waits(lambda: os.kill(os.getpid(), signal.SIGINT))
        self.assertRaises(KeyboardInterrupt, self.model, *self.inputs)
        self.assert_ends_well(held)

    def test_a_handler_that_does_not_raise_lets_the_run_go_on(self):
        self.enterContext(handling(signal.SIGUSR1, lambda *_: self.may_go_on.set()))
        self.hold()
        self.once_a_run_waits(lambda: os.kill(os.getpid(), signal.SIGUSR1))
        assert_close([self.model(*self.inputs)], self.expected)


@contextlib.contextmanager
def handling(number, handler):
    former = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, former)


class StoppingTest(unittest.TestCase):
    def test_each_kind_of_timeout(self):
        model = aoti_runner.load(fixture("mlp"))
        inputs, expected = load_case("mlp")
        for ample in (3600, math.inf, np.float32(60), 10**30):
            assert_close(model.run(inputs, timeout=ample), expected)
        for past in (0, -1.5, -math.inf):
            self.assertRaises(TimeoutError, model.run, inputs, timeout=past)
        self.assertRaises(ValueError, model.run, inputs, timeout=math.nan)
        self.assertRaises(TypeError, model.run, inputs, timeout="1")
        self.assertRaises(TypeError, model.run, inputs, cancellation=threading.Event())
        self.assertRaises(TimeoutError, model.session().run, inputs, timeout=0)

    def test_no_interrupt_is_swallowed(self):
        def scale(x, factor: float):
            return x

        mlp = aoti_runner.load(fixture("mlp"))
        with_op = aoti_runner.load(fixture("op_scale"), ops={"matrix::scale": scale})
        (x,), _ = load_case("mlp")
        weight = mlp.weights["2.weight"]
        steps = (
            lambda: mlp(x),
            lambda: with_op(np.ones((4, 4), np.float32)),
            mlp.session,
            lambda: mlp.weights.update({"2.weight": weight.copy()}, lend=True),
        )
        raised = []

        def interrupt(*_):
            raised.append(True)
            raise KeyboardInterrupt

        def repeat_until_raised(step):
            signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 3e-4))
            while not raised:
                step()

        self.enterContext(handling(signal.SIGALRM, interrupt))
        for trial in range(2000):
            raised.clear()
            try:
                repeat_until_raised(steps[trial % len(steps)])
            except KeyboardInterrupt:
                continue
            self.fail(f"step {trial % len(steps)} swallowed it")
