"""What the built libraries export, need and offer to models."""

import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

from abi_check.suite.headers import Declarations
from abi_check.suite.project import SUITE, Project, run


def exports(project: Project, library: Path) -> dict[str, str]:
    """Each exported symbol, with its version."""
    symbols = {}
    for line in run(project.gnu("nm"), "-D", "--defined-only", library).splitlines():
        _, kind, symbol = line.split()
        name, _, version = symbol.partition("@")
        if kind != "A":  # Not the name of a version itself.
            symbols[name] = version.lstrip("@") or "unversioned"
    return symbols


def dynamic_entries(project: Project, library: Path, tag: str) -> list[str]:
    rows = (line.split() for line in run(project.gnu("objdump"), "-p", library).splitlines())
    return [row[1] for row in rows if row[:1] == [tag]]


def shim_functions(project: Project) -> set[str]:
    """The table of aoti_shim/adapter/symbol_table.h, which has a symbol NAME_entry for each row."""
    table = run(project.gnu("objdump"), "-tC", "-j", "aoti_shim_symbols", project.library)
    rows = (line for line in table.splitlines() if line.endswith("_entry"))
    return {row.split()[-1].split("::")[-1].removesuffix("_entry") for row in rows}


def check_allowlist(project: Project) -> list[str]:
    allowlist = tomllib.loads((SUITE / "allowlist.toml").read_text())
    built = [project.library, *project.prefix.glob("lib/aoti/libaoti_*.so")]
    required = {name for name, rules in allowlist.items() if not rules.get("optional")}
    problems = [f"{name} was not built" for name in required - {p.name for p in built}]
    for library in built:
        found = {
            "exports": list(exports(project, library)),
            "needs": dynamic_entries(project, library, "NEEDED"),
        }
        for verb, names in found.items():
            patterns = allowlist.get(library.name, {}).get(verb, [])
            problems += [
                f"{library.name} {verb} {name}, which allowlist.toml does not allow"
                for name in names
                if not any(fnmatchcase(name, pattern) for pattern in patterns)
            ]
    return problems


def check_exports_are_declared(project: Project) -> list[str]:
    keys = (key.split() for key in Declarations(project).entries)
    declared = {name for kind, name in keys if kind in ("function", "var")}
    declared.discard("aoti_plugin_v1")  # Plugins define it.
    exported = exports(project, project.library).keys()
    return [f"{name} is declared but not exported" for name in sorted(declared - exported)] + [
        f"{name} is exported but not declared" for name in sorted(exported - declared)
    ]
