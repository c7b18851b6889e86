import unittest
from xml.etree import ElementTree

from benchmarks import chart
from benchmarks.record import Record
from benchmarks.report import Report, SpeedUp, ratio
from benchmarks.sections import latency, memory, start


def rounds(key, *values, **others):
    return [{key: value, **others} for value in values]


def verdict(section, results, facts=None):
    report = Report()
    section.write(Record("", [], facts or {}, results), report)
    (met,) = report.verdicts.values()
    return met


class RatioTest(unittest.TestCase):
    def test_pairs_the_rounds(self):
        paired = ratio(rounds("t", 2, 30, 8), rounds("t", 1, 10, 16), "t")
        self.assertEqual(str(paired), "2.00x (0.50 to 3.00)")

    def test_a_near_miss_does_not_read_as_the_target(self):
        self.assertEqual(str(ratio(rounds("t", 1.299), rounds("t", 1), "t")), "1.29x")
        self.assertEqual(str(ratio(rounds("t", 1.15), rounds("t", 1), "t")), "1.15x")


class VerdictTest(unittest.TestCase):
    def test_decoding_needs_the_speed_up_or_the_bandwidth(self):
        def met(ours, theirs):
            trial = {"aoti": rounds("p50_us", ours), "libtorch": rounds("p50_us", theirs)}
            limits = {"limits": {"limits": rounds("bytes_per_second", 5e9, 10e9)}}
            facts = {"llama_decode": {"weight_bytes": 80e6, "input_bytes": 10e6}}
            return verdict(latency, {"steady": {"llama_decode": trial}, "machine": limits}, facts)

        self.assertTrue(met(10_000, 10_000))
        self.assertFalse(met(11_000, 14_000))
        self.assertTrue(met(11_000, 15_000))

    def test_a_frozen_model_has_the_allowance_of_its_module(self):
        def met(held):
            trial = {"aoti": rounds("memory_bytes", held), "libtorch": rounds("memory_bytes", 1)}
            facts = {"bert": {"weight_bytes": 100e6, "activation_bytes": 5e6}}
            return verdict(memory, {"steady": {"bert_frozen": trial}}, facts)

        self.assertTrue(met(164e6))
        self.assertFalse(met(166e6))

    def test_a_start_must_be_quick_and_small(self):
        def met(milliseconds, held):
            trial = {
                "aoti": rounds("start_ms", milliseconds, peak_rss_bytes=9e6, memory_bytes=held),
                "libtorch": rounds("start_ms", 400, peak_rss_bytes=1e8, memory_bytes=1e8),
            }
            return verdict(start, {"start": {"mlp": trial}})

        self.assertTrue(met(10, 14e6))
        self.assertFalse(met(11, 14e6))
        self.assertFalse(met(10, 16e6))


class ChartTest(unittest.TestCase):
    def test_a_long_bar_stays_inside_and_keeps_its_label(self):
        root = ElementTree.fromstring(chart.svg([SpeedUp("<a>", "peer", 50)]))
        bar = root.find("{*}rect[@class='bar']")
        self.assertLess(float(bar.get("x")) + float(bar.get("width")), float(root.get("width")))
        self.assertLessEqual({"<a>", "50.0x"}, {text.text for text in root.findall("{*}text")})
