import unittest

from tests.try_torch.changes import news


class NewsTest(unittest.TestCase):
    def test_reports_what_came_or_changed_and_not_what_went(self):
        known = {"functions": {"same": "(int)", "wider": "(int)", "gone": "()"}}
        found = {
            "functions": {"same": "(int)", "wider": "(long)", "fresh": "()"},
            "files": {"a.h": ""},
        }
        self.assertEqual(
            news(known, found, supported=()),
            {
                "functions": ["new: fresh ()", "changed: wider, from (int) to (long)"],
                "files": ["new: a.h"],
            },
        )

    def test_what_the_runtime_has_is_news_only_if_it_changed(self):
        known, found = {"ops": {"old": "1"}}, {"ops": {"old": "2", "ours": "1"}}
        self.assertEqual(
            news(known, found, supported={"old", "ours"}), {"ops": ["changed: old, from 1 to 2"]}
        )
