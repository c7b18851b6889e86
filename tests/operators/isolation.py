"""Runs tests in processes of their own, so that a crash fails only the one that caused it."""

import mmap
import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from tests.operators.differential import Outcome

_TIME_LIMIT_SECONDS = 300
_NOTE_SIZE = 1024

# Takes a function through which it says what it is about to do.
Test = Callable[[Callable[[str], Any]], Outcome]


class _Child:
    def __init__(self, name: str, test: Test) -> None:
        self.name = name
        self._note = mmap.mmap(-1, _NOTE_SIZE)
        self.pipe, sender = multiprocessing.Pipe(duplex=False)
        self._process = multiprocessing.get_context("fork").Process(
            target=self._main, args=(test, sender)
        )
        self._process.start()
        sender.close()

    def _announce(self, note: str) -> None:
        self._note[:] = note.encode()[:_NOTE_SIZE].ljust(_NOTE_SIZE)

    def _last_note(self) -> str:
        return self._note[:].decode(errors="replace").strip()

    def _main(self, test: Test, sender: Connection) -> None:
        signal.alarm(_TIME_LIMIT_SECONDS)
        try:
            sender.send(test(self._announce))
        except Exception:
            sender.send(Outcome(failures=[traceback.format_exc(limit=-3) + self._last_note()]))

    def outcome(self) -> Outcome:
        try:
            return self.pipe.recv()
        except EOFError:
            self._process.join()
            status = self._process.exitcode or 0
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Outcome(failures=[f"crashed ({cause}) {self._last_note()}"])
        finally:
            self._process.join()


def run_isolated(tests: Sequence[tuple[str, Test]]) -> Iterator[tuple[str, Outcome]]:
    """Yields each test's name and outcome as it ends."""
    waiting = list(reversed(tests))
    running: dict[Any, _Child] = {}
    while waiting or running:
        while waiting and len(running) < len(os.sched_getaffinity(0)):
            child = _Child(*waiting.pop())
            running[child.pipe] = child
        for pipe in wait(list(running)):
            child = running.pop(pipe)
            yield child.name, child.outcome()
