"""Compares what two versions of PyTorch say."""

from collections.abc import Collection, Iterator

#: For each subject, its names and what stands behind each.
Facts = dict[str, dict[str, str]]


def news(known: Facts, found: Facts, supported: Collection[str]) -> dict[str, list[str]]:
    """For each subject of `found`, a line for what was added or changed.

    A name that went is no news, as older models still use it. Nor is a new one in `supported`.
    """

    def lines(before: dict[str, str], after: dict[str, str]) -> Iterator[str]:
        for name, value in sorted(after.items()):
            if name not in before and name not in supported:
                yield f"new: {name} {value}".rstrip()
            elif before.get(name, value) != value:
                yield f"changed: {name}, from {before[name]} to {value}"

    return {subject: list(lines(known.get(subject, {}), found[subject])) for subject in found}
