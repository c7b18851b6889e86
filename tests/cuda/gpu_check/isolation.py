"""Performs a step in a process of its own."""

import json
import multiprocessing
import time
import traceback
from pathlib import Path
from typing import Any

from .steps import Setting, steps

_STEP_SECONDS = 420


def _perform(name: str, setting: Setting, record: Path) -> None:
    try:
        result = {"passed": True, **(steps(setting.device)[name](setting) or {})}
    except Exception:
        result = {"passed": False, "summary": traceback.format_exc(limit=-2)}
    record.write_text(json.dumps(result))


def perform(name: str, setting: Setting, record: Path) -> dict[str, Any]:
    """A kernel that fails takes its process's context with it, so that process is a new one."""
    record.unlink(missing_ok=True)
    started = time.monotonic()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch"])
    process = context.Process(target=_perform, args=(name, setting, record))
    process.start()
    process.join(_STEP_SECONDS)
    ending = "took too long" if process.is_alive() else f"ended with status {process.exitcode}"
    process.kill()
    result = {"passed": False, "summary": f"its process {ending}"}
    result = json.loads(record.read_text()) if record.exists() else result
    return {**result, "seconds": round(time.monotonic() - started, 1)}
