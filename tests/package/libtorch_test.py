"""The bridge to libtorch, from the installed wheel. Each case has a process without PyTorch."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import aoti_runner

from tests.package.support import BARE, FolderTest, case_files, fixture, run, with_module

TORCH = Path(importlib.util.find_spec("torch").origin).parent
CLASSIC = fixture("libtorch_library", "libclassic.so")
BRIDGED = "--libtorch", TORCH, "--ops", CLASSIC

_PRELUDE = f"""
import sys
import numpy as np
import aoti_runner
from tests.package.support import assert_close, fixture, load_case

def mapped(name):
    return {{line.split()[-1] for line in open("/proc/self/maps") if name in line}}

bridged = dict(libtorch={str(TORCH)!r}, ops=[{str(CLASSIC)!r}])
"""


def aoti(*arguments):
    command = aoti_runner.PREFIX / "bin/aoti", *arguments
    return subprocess.run(command, env=BARE, capture_output=True, text=True)


def compare(name, *options):
    inputs, outputs = case_files(name)
    return aoti("run", fixture(name), "-i", inputs, "--expect", outputs, *options)


def rival_of_classic(folder):
    """Another file that defines the same ops."""
    rival = folder / "librival.so"
    rival.write_bytes(CLASSIC.read_bytes() + b"\0")
    return rival


def python(script):
    return run(sys.executable, "-c", _PRELUDE + script, env=with_module())


class CommandTest(FolderTest):
    def assert_matches(self, name, *options):
        result = compare(name, *options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def assert_fails(self, result, *words):
        self.assertEqual(result.returncode, 1, result.stderr)
        for word in words:
            self.assertIn(word, result.stderr)

    def test_an_old_style_library_matches_eager(self):
        self.assert_matches("libtorch_library", *BRIDGED)

    def test_the_order_of_the_options_and_a_second_copy_change_nothing(self):
        copy = shutil.copy(CLASSIC, self.folder)
        options = "--ops", CLASSIC, "--ops", copy, "--libtorch", TORCH / "lib"
        self.assert_matches("libtorch_library", *options)

    def test_a_library_that_libtorch_refuses_is_an_error(self):
        options = *BRIDGED, "--ops", rival_of_classic(self.folder)
        self.assert_fails(compare("libtorch_library", *options), "refuses it", "namespace classic")

    def test_what_the_runtime_lacks_is_called_in_libtorch(self):
        self.assert_matches("unsupported_ops", "--libtorch", TORCH)

    def test_refusals_mention_the_bridge(self):
        self.assert_fails(compare("libtorch_library", "--ops", CLASSIC), "--libtorch")
        self.assert_fails(compare("unsupported_ops"), "--libtorch")

    def test_a_folder_without_a_libtorch_is_refused(self):
        self.assert_fails(compare("mlp", "--libtorch", self.folder), "no libtorch_cpu.so")
        (self.folder / "libtorch_cpu.so").write_text("not a library")
        self.assert_fails(compare("mlp", "--libtorch", self.folder), "libtorch_cpu.so")

    def test_check_names_what_would_cross(self):
        for name, crossing in (
            ("libtorch_library", ["classic::mix", "classic::double_"]),
            ("unsupported_ops", ["_dirichlet_grad", "_fused_moving_avg_obs_fq_helper"]),
        ):
            result = aoti("check", fixture(name), *BRIDGED, "--json")
            self.assertEqual(result.returncode, 0, result.stdout)
            report = json.dumps(json.loads(result.stdout))
            for word in ("in libtorch", *crossing):
                self.assertIn(word, report)
        self.assertNotIn("in libtorch", aoti("check", fixture("resnet18"), *BRIDGED).stdout)

    def test_scalars_and_mixed_results_cross_through_the_adapter(self):
        name = "libtorch_library/adapted"
        self.assert_fails(
            compare(name, *BRIDGED), "classic::shift", "classic::parts", "libtorch_adapter.cc"
        )
        adapter = self.folder / "libadapter.so"
        run(
            *(os.environ["CXX"], "-std=c++20", "-shared", "-fPIC", "-o", adapter),
            *(f"-I{TORCH}/include", f"-L{TORCH}/lib"),
            *(aoti_runner.PREFIX / "share/aoti/libtorch_adapter.cc", "-ltorch_cpu", "-lc10"),
            env=os.environ,
        )
        self.assert_matches(name, *BRIDGED, "--ops", adapter)


class ModuleTest(FolderTest):
    def test_libtorch_is_never_loaded_unasked(self):
        python("""
try:
    aoti_runner.load(fixture("libtorch_library"), ops=bridged["ops"])
except aoti_runner.Error:
    assert not mapped("libtorch") and not mapped("libc10")
else:
    sys.exit("it loaded")
""")

    def test_an_exception_is_an_error_that_leaves_the_model_usable(self):
        printed = python("""
model = aoti_runner.load(fixture("libtorch_library"), **bridged)
(x, y), expected = load_case("libtorch_library")
try:
    model(x - 1000, y)
except aoti_runner.ModelError as error:
    print(error)
assert_close(model(x, y), expected)
assert "torch" not in sys.modules
""")
        self.assertIn("mix got a value below -100", printed)

    def test_a_refused_library_leaves_the_process_usable(self):
        printed = python(f"""
from concurrent.futures import ThreadPoolExecutor
ops = [*bridged["ops"], {str(rival_of_classic(self.folder))!r}]
try:
    aoti_runner.load(fixture("libtorch_library"), libtorch=bridged["libtorch"], ops=ops)
except aoti_runner.Error as error:
    print(error)
loading = ThreadPoolExecutor().submit(aoti_runner.load, fixture("libtorch_library"), **bridged)
inputs, expected = load_case("libtorch_library")
assert_close(loading.result(60)(*inputs), expected)
""")
        self.assertIn("librival.so", printed)

    def test_tensors_are_not_copied_and_threads_are_shared(self):
        python("""
for threads in (1, 3, 2):
    path = fixture("libtorch_library/probe")
    model = aoti_runner.load(path, threads=threads, **bridged)
    room = np.ones(64, np.float32)
    x = room[-room.ctypes.data % 64 // 4 :][:12].reshape(3, 4)
    assert model(x).tolist() == [x.ctypes.data, threads], (model(x), threads)
assert len(mapped("libgomp")) == 1, mapped("libgomp")
""")

    def test_memory_is_flat_over_good_and_failed_calls(self):
        python("""
import contextlib, resource
model = aoti_runner.load(fixture("libtorch_library"), **bridged)
(x, y), _ = load_case("libtorch_library")
def peak_after(calls):
    for call in range(calls):
        if call % 200:
            model(x, y)
        else:
            with contextlib.suppress(aoti_runner.ModelError):
                model(x - 1000, y)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
before = peak_after(1000)
assert peak_after(20000) - before < 500
""")

    def test_it_shares_the_libtorch_of_an_imported_pytorch(self):
        python("""
import pickle, torch
torch.ops.load_library(bridged["ops"][0])
model = aoti_runner.load(fixture("libtorch_library"), **bridged)
inputs, expected = load_case("libtorch_library")
for each in (model, pickle.loads(pickle.dumps(model))):
    assert_close(each(*inputs), expected)
""")
