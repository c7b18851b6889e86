"""Packages, sessions and the caches of transformers, from Python."""

import copy
import gc
import sys
import unittest
import weakref
import zipfile

import aoti_runner
import numpy as np
import torch
from aoti_runner import EntryPoint
from safetensors.numpy import load_file
from torch import nn

from tests.package.support import FolderTest, fixture, load_case, run, slow, with_module


class SessionTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.package = self.enterContext(aoti_runner.load_package(fixture("notebook")))

    def assert_follows(self, models, *calls):
        for name in calls:
            inputs, (expected,) = load_case("notebook", name)
            error = np.abs(models[name[:-1]](*inputs) - expected).max()
            self.assertLess(error, 1e-4 * np.abs(expected).max(), name)

    def test_a_package_maps_names_to_models(self):
        self.assertEqual(list(self.package), ["read", "sample", "write"])
        self.assertEqual(dict(self.package.files), {"note": b"kept"})
        state = {name for name, info in self.package.weights.info.items() if info.is_state}
        self.assertEqual(state, {"m.count", "m.mixer", "m.rows"})
        self.assert_follows(self.package, "write1", "read1")
        with self.assertRaisesRegex(KeyError, "read, sample, write"):
            self.package.session()["reed"]
        with self.assertRaisesRegex(TypeError, "read, sample, write"):
            self.package.session()(np.ones(1))
        with self.assertRaisesRegex(TypeError, "thread"):
            aoti_runner.load_package(fixture("notebook"), thread=1)

    def test_resets_forks_and_moves_to_another_process(self):
        session = self.package.session()
        self.assert_follows(session, "write1")
        session.save(self.folder / "state.safetensors")
        self.assertEqual(load_file(self.folder / "state.safetensors")["m.count"], [1])
        self.assert_follows(session.fork(), "write2", "read2")
        self.assert_follows(session, "read1")
        session.reset()
        self.assert_follows(session, "read0")
        script = """import aoti_runner, numpy, sys
session = aoti_runner.load_package(sys.argv[1]).session(state=sys.argv[2])
print(session["read"](numpy.array([3]))[0, 0])"""
        arguments = fixture("notebook"), self.folder / "state.safetensors"
        printed = run(sys.executable, "-c", script, *arguments, env=with_module())
        self.assertAlmostEqual(float(printed) / load_case("notebook", "read1")[1][0][0, 0], 1, 3)

    def test_samples_as_eager_does_for_its_seed(self):
        inputs, (expected,) = load_case("notebook", "sample")
        np.testing.assert_array_equal(self.package.session(seed=7)["sample"](*inputs), expected)

    def test_of_a_single_model(self):
        model = aoti_runner.load(fixture("tiny_state"))
        x = np.zeros(4, np.float32)
        model(x)
        with model.session() as session:
            self.assertEqual([session(x)[0], session.run([x])[0][0], model(x)[0]], [1, 2, 2])
            runner = session["model"]
            with self.assertRaisesRegex(TypeError, "fork"):
                copy.deepcopy(session)
        with self.assertRaisesRegex(aoti_runner.InvalidArgumentError, "session is closed"):
            runner(x)

    def test_keeps_a_lent_array_for_as_long_as_it_reads_it(self):
        ((name, new),) = load_file(fixture("notebook", "new.safetensors")).items()
        own = self.package.weights[name].copy()
        kept = weakref.ref(own)
        with self.assertRaisesRegex(aoti_runner.InvalidArgumentError, "strides"):
            self.package.weights.update({name: np.asfortranarray(own)}, lend=True)
        self.package.weights.update({name: own}, lend=True)
        del own
        gc.collect()
        self.assert_follows(self.package, "write1", "write2", "read2")
        kept()[...] = new
        self.assert_follows(self.package, "read3")
        self.package.close()
        gc.collect()
        self.assertIsNone(kept())


class CacheObjectTest(unittest.TestCase):
    """Each model is one decoding step, which gets a real cache and then its own outputs."""

    def assert_generates(self, name, eager, given, token_name):
        model = aoti_runner.load(fixture(name))
        with torch.no_grad():
            result = eager(**given)
            inputs = {**given, "past_key_values": copy.deepcopy(result.past_key_values)}
            for _ in range(4):
                step = {token_name: result.logits[:, -1:].argmax(-1)}
                result = eager(**given | step, past_key_values=result.past_key_values)
                outputs = model(**inputs | step)
                torch.testing.assert_close(outputs.logits, result.logits, rtol=1e-4, atol=1e-4)
                inputs["past_key_values"] = outputs.past_key_values
                self.assertIs(outputs[1], outputs["past_key_values"])
        return model, inputs | step

    def test_a_dynamic_cache(self):
        from transformers import LlamaForCausalLM

        eager = LlamaForCausalLM.from_pretrained(fixture("dynamic_cache", "eager"))
        given = {"input_ids": torch.arange(3)[None]}
        _, inputs = self.assert_generates("dynamic_cache", eager, given, "input_ids")
        self.assertEqual(inputs["past_key_values"].key_cache[1].shape[2], 7)

    def test_an_encoder_decoder_cache(self):
        from transformers import T5ForConditionalGeneration

        name = "encoder_decoder_cache"
        eager = T5ForConditionalGeneration.from_pretrained(fixture(name, "eager"))
        given = {"input_ids": torch.arange(6)[None], "decoder_input_ids": torch.tensor([[0, 7]])}
        model, inputs = self.assert_generates(name, eager, given, "decoder_input_ids")
        cache = inputs["past_key_values"]
        self.assertEqual(cache.self_attention_cache.layers[0].keys.shape[2], 6)
        cache.is_updated[0] = False
        with self.assertRaisesRegex(TypeError, r"is_updated\[0\]: .* exported with True"):
            model(**inputs)


class Tally(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(64, 64)
        self.total = nn.Buffer(torch.zeros(64))
        self.count = nn.Buffer(torch.ones(1))
        self.calls = 0

    def add(self, rows):
        self.count.add_(rows.shape[0])
        return self.total.add_(self.layer(rows).sum(0)) + 0

    def forward(self, scale):
        return self.layer(self.total / self.count) * scale

    def count_in_python(self, x):
        self.calls += 1
        return x + 1

    def read_from_python(self, x):
        return x + self.calls


class ExportTest(FolderTest):
    def export(self, module, **options):
        rows = {"rows": {0: torch.export.Dim("n", min=1, max=9)}}
        entries = {
            "add": EntryPoint(torch.randn(3, 64), dynamic_shapes=rows),
            "mean": EntryPoint(example_kwargs={"scale": torch.ones(1)}, method="forward"),
        }
        return aoti_runner.export(module, entries, self.folder / "tally.pt2", **options)

    def test_entry_points_share_weights_and_state_here_and_in_pytorch(self):
        from torch.export.pt2_archive._package import load_pt2

        module = Tally()
        path = self.export(module, extra_files={"a/b.bin": b"\0", "c.txt": "é"})
        self.assertEqual(sum("/weights/" in x for x in zipfile.ZipFile(path).namelist()), 4)
        package = aoti_runner.load_package(path)
        self.assertEqual(dict(package.files), {"a/b.bin": b"\0", "c.txt": "é".encode()})
        self.assertEqual(set(package.weights), set(module.state_dict()))
        theirs = load_pt2(str(path), load_weights_from_disk=True).aoti_runners
        rows, scale = torch.randn(5, 64), torch.tensor([2.0])
        with torch.no_grad():
            module.add(rows)
            for models in (package.session(), theirs):
                models["add"](rows)
                torch.testing.assert_close(models["mean"](scale=scale), module(scale))

    def test_refuses_wrong_arguments_before_it_compiles(self):
        path, entry = self.folder / "x.pt2", EntryPoint(torch.ones(1))
        for entries, options, message in (
            ({"absent": entry}, {}, "no method absent"),
            ({"../add": entry}, {}, "cannot name a model"),
            ({"add": entry, "forward": (torch.ones(1),)}, {}, "expected an EntryPoint"),
            ({"add": entry}, {"dynamic_shapes": []}, "its own"),
            ({"add": entry}, {"extra_files": {"../x": ""}}, "relative path"),
        ):
            with self.assertRaisesRegex((TypeError, ValueError), message):
                aoti_runner.export(Tally(), entries, path, **options)

    @slow
    def test_refuses_to_freeze_state_that_one_only_reads(self):
        with self.assertRaisesRegex(aoti_runner.ExportError, "compiled into mean.*freezing"):
            self.export(Tally(), freezing=True)

    @slow
    def test_notices_state_that_is_no_buffer(self):
        entries = dict.fromkeys(("count_in_python", "read_from_python"), EntryPoint(torch.ones(4)))
        with self.assertRaisesRegex(aoti_runner.ExportError, "read_from_python differs"):
            aoti_runner.export(Tally(), entries, self.folder / "x.pt2")
