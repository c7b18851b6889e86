"""Records the public ABI, and tells a break from an addition."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from abi_check.suite import libraries, schemas
from abi_check.suite.headers import EXTENSIBLE, Declarations
from abi_check.suite.project import Project

type Entries = dict[str, str]

FILE = "abi.txt"
HEADING = "# The released ABI, written by `./dev abi-check --update`. Do not edit.\n"
API_MINOR = "macro AOTI_VERSION_MINOR"
PLUGIN_MINOR = "macro AOTI_PLUGIN_ABI_MINOR"


@dataclass
class Difference:
    breaks: list[str]
    additions: Entries


def current(project: Project) -> Entries:
    exports = libraries.exports(project, project.library)
    sonames = libraries.dynamic_entries(project, project.library, "SONAME")
    return (
        Declarations(project).entries
        | {f"soname {name}": "" for name in sonames}
        | {f"symbol {name}": version for name, version in exports.items()}
        | {f"shim {name}": "" for name in libraries.shim_functions(project)}
        | schemas.thrift_values(project)
    )


def released(project: Project) -> Entries:
    lines = (project.baseline / FILE).read_text().splitlines()
    rows = (line.partition(": ") for line in lines if not line.startswith("#"))
    return {key: value for key, _, value in rows}


def compare(old: Entries, new: Entries) -> Difference:
    breaks = [f"{key} was removed" for key in old if key not in new]
    additions = {}
    for key, value in new.items():
        if key not in old:
            if reason := _misplaced(key, value, old):
                breaks.append(f"{key} {reason}")
            else:
                additions[key] = value
        elif value != old[key]:
            if _may_grow(key, old[key]) and _number(value) > _number(old[key]):
                additions[key] = value
            else:
                breaks.append(f"{key} changed from `{old[key]}` to `{value}`")
    return Difference(breaks, additions)


def _number(value: str) -> int:
    """An entry's leading number: a constant's value, a struct's size or a field's offset."""
    return int(value.partition(",")[0].split()[-1])


def _may_grow(key: str, value: str) -> bool:
    return key in (API_MINOR, PLUGIN_MINOR) or value.endswith(f", {EXTENSIBLE}")


def _misplaced(key: str, value: str, old: Entries) -> str | None:
    """Why a new entry is not a mere addition. A union may gain a member that fits in it."""
    kind, name = key.split()
    struct = old.get(f"struct {name.partition('.')[0]}")
    if kind != "field" or struct is None:
        return None
    if not struct.endswith(EXTENSIBLE):
        return "was added to a frozen struct"
    return "was inserted before the struct's end" if _number(value) < _number(struct) else None


def check(project: Project) -> list[str]:
    difference = compare(released(project), current(project))
    return [f"break: {text}" for text in difference.breaks] + [
        f"addition: {key}; record it with `./dev abi-check --update`"
        for key in difference.additions
    ]


def update(project: Project) -> list[str]:
    """Records additions under a new minor version. Given breaks, only returns them."""
    old, new = released(project), current(project)
    difference = compare(old, new)
    violations = Declarations(project).violations
    if refusals := difference.breaks + schemas.check_conformance(project) + violations:
        return refusals
    c = project.include / "aoti/c"
    plugin = Declarations(project, [c / "plugin.h"]).entries.keys()
    shared = Declarations(project, [c / "error.h", c / "types.h"]).entries.keys()
    for key, header, grew in (
        (API_MINOR, c / "error.h", difference.additions.keys()),
        (PLUGIN_MINOR, c / "plugin.h", difference.additions.keys() & (plugin - shared)),
    ):
        if grew and new[key] == old[key]:
            new[key] = str(int(old[key]) + 1)
            _define(header, key.split()[1], new[key])
    _record(project, new)
    return []


def _define(header: Path, macro: str, value: str) -> None:
    header.write_text(re.sub(rf"(?m)^(#define {macro}) .*", rf"\1 {value}", header.read_text()))


def _record(project: Project, entries: Entries) -> None:
    def order(key: str) -> tuple[str, str, int]:
        """By kind and name, with a struct's fields after it in their own order."""
        kind, name = key.split()
        if kind in ("field", "member"):
            return "struct", name.partition(".")[0], 1
        return kind, name, 0

    keys = sorted(entries, key=order)
    lines = (f"{key}: {entries[key]}\n" if entries[key] else f"{key}\n" for key in keys)
    (project.baseline / FILE).write_text(HEADING + "".join(lines))
    for schema in schemas.schema_files(project.root):
        shutil.copyfile(schema, project.baseline / "schemas" / schema.name)
