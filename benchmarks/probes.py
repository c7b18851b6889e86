"""The ways to take one measurement of a process."""

import json
import os
import re
import subprocess
import time
from pathlib import Path
from statistics import median

from benchmarks.record import Measurement
from benchmarks.runtimes import Command, Runtime, Workload

_LAUNCH_SECONDS = 0.3


def printed_json(command: Command) -> Measurement:
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def steady_state(runtime: Runtime, workload: Workload) -> Measurement:
    return printed_json(runtime.bench(workload))


def cold_start(runtime: Runtime, workload: Workload) -> Measurement:
    """Times from spawning the process to its first output. A quick process is launched often."""
    command = runtime.run_once(workload)
    times: list[float] = []
    while sum(times) < _LAUNCH_SECONDS:
        times.append(_seconds_to_first_byte(command))
    # The peak that wait4 reports would include this Python's memory, from before the exec.
    return steady_state(runtime, workload) | {"start_ms": median(times) * 1e3}


def whole_process(command: Command) -> Measurement:
    """Times from spawning to exit. An untimed launch brings the files into the page cache."""
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return {"process_ms": (time.perf_counter() - start) * 1e3}


def peak_bytes_of(pid: int) -> int:
    """The most that a running process has had resident, or 0 once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def watched(command: Command, given: str = "", **variables: str) -> tuple[str, str, int]:
    """Runs a program on that input. Returns its two outputs, and its peak memory."""
    pipe, peak, pending = subprocess.PIPE, 0, given or None
    environment = {**os.environ, **variables}
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, env=environment
    ) as process:
        while True:
            try:
                printed, errors = process.communicate(pending, timeout=0.1)
                break
            except subprocess.TimeoutExpired:
                peak, pending = max(peak, peak_bytes_of(process.pid)), None
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command, printed, errors)
    return printed, errors, peak


def _seconds_to_first_byte(command: Command) -> float:
    start = time.perf_counter()
    with subprocess.Popen(command, bufsize=0, stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.read(1)
        seconds = time.perf_counter() - start
        process.stdout.read()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return seconds
