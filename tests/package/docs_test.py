"""Holds the manual's snippets to the examples that other tests run."""

import re
import unittest

from tests.package.support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
# <!-- from PATH -->, and then a block of code.
SNIPPET = re.compile(r"<!-- from (\S+) -->\n```\w*\n(.*?)```", re.DOTALL)


def code_lines(text):
    return [line.strip() for line in text.splitlines() if line.strip(" .")]


class DocsTest(unittest.TestCase):
    def test_each_snippet_is_lines_of_its_example_in_order(self):
        snippets = [found for page in PAGES for found in SNIPPET.findall(page.read_text())]
        self.assertGreater(len(snippets), 8)
        for path, snippet in snippets:
            rest = iter(code_lines((ROOT / path).read_text()))
            for line in code_lines(snippet):
                self.assertIn(line, rest, path)

    def test_each_parameter_of_the_c_api_is_described(self):
        text = "".join(header.read_text() for header in ROOT.glob("include/aoti/c/*.h"))
        functions = re.findall(r"/\*\*((?:(?!\*/).)*)\*/\nAOTI_API [^(]*\(([^)]*)\)", text, re.S)
        self.assertEqual(len(functions), text.count("\nAOTI_API "))
        for comment, parameters in functions:
            names = re.findall(r"(\w+)(?:,|$)", parameters.replace("void", ""))
            self.assertEqual(re.findall(r"@param (\w+)", comment), names)

    def test_each_link_leads_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(
                r"\]\((?!https:)([^)#]*)#?([^)]*)\)",
                re.sub(r"```.*?```", "", page.read_text(), flags=re.S),
            ):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), f"{page.name}: {file}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                    anchors = [
                        re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
                    ]
                    self.assertIn(anchor, anchors, f"{page.name}: {file}")
