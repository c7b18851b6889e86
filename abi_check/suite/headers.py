"""The public headers, as the compilers see them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abi_check.suite.project import WARNINGS, Argument, Project, ToolError, headers_in, run

type Node = dict[str, Any]

# What follows this typedef in the syntax tree is ours.
MARKER = "end_of_foreign_declarations"
PRELUDE = f"#include <dlpack/dlpack.h>\n#include <stddef.h>\ntypedef int {MARKER};\n"
EXTENSIBLE = "extensible"


@dataclass
class Field:
    path: str  # From the named struct, as "as.integer".
    node: Node
    in_union: bool
    is_record: bool


class Declarations:
    """The ABI that C headers declare: `entries` for the baseline, and `violations` of its rules."""

    def __init__(self, project: Project, headers: list[Path] | None = None) -> None:
        headers = headers or headers_in(project.include / "aoti/c")
        self._clang = [*project.clang, *project.includes, "-xc", "-std=c23", "-"]
        self._source = PRELUDE + "".join(f'#include "{header}"\n' for header in headers)
        self.entries: dict[str, str] = {}
        self.violations: list[str] = []

        nodes = self._parse(self._source)["inner"]
        nodes = nodes[[node.get("name") for node in nodes].index(MARKER) + 1 :]
        self._enums = {node.get("name") for node in nodes if node["kind"] == "EnumDecl"}
        records = {
            f"{node['tagUsed']} {node['name']}": list(_fields(node))
            for node in nodes
            if node["kind"] == "RecordDecl" and node.get("completeDefinition") and "name" in node
        }
        constants = dict.fromkeys(self._numeric_macros(), "macro")
        for node in nodes:
            if node["kind"] == "EnumDecl":
                values = (child for child in node["inner"] if child["kind"] == "EnumConstantDecl")
                constants |= {value["name"]: "enum" for value in values}
            elif node["kind"] in ("FunctionDecl", "TypedefDecl", "VarDecl"):
                kind = node["kind"].removesuffix("Decl").lower()
                self.entries[f"{kind} {node['name']}"] = node["type"]["qualType"]
            elif node["kind"] == "RecordDecl" and "name" not in node:
                self.violations.append("a public struct has no tag; write `typedef struct Name`")

        expressions = list(constants)
        for record, fields in records.items():
            expressions.append(f"sizeof({record})")
            for field in fields:
                expressions += _placement(record, field)
        self._values = self._evaluate(expressions)
        self.entries |= {
            f"{kind} {name}": str(self._values[name]) for name, kind in constants.items()
        }
        for record, fields in records.items():
            self._add_record(record, fields)

    def _parse(self, source: str, *options: str) -> Node:
        dump = ("-fsyntax-only", "-Xclang", "-ast-dump=json")
        return json.loads(run(*self._clang, *dump, *options, text=source))

    def _numeric_macros(self) -> Iterator[str]:
        yield "DLPACK_MAJOR_VERSION"  # Stands for the layout of DLPack's structs.
        for line in run(*self._clang, "-E", "-dM", text=self._source).splitlines():
            _, name, *body = line.split(maxsplit=2)
            is_value = body and "(" not in name and not body[0].startswith(("__attribute__", '"'))
            if name.startswith("AOTI_") and is_value:
                yield name

    def _evaluate(self, expressions: list[str]) -> dict[str, int]:
        """Has the compiler fold each expression, as the value of an enumerator."""
        values = ", ".join(f"v{i} = (long long)({text})" for i, text in enumerate(expressions))
        source = f"{self._source}enum abi_probe : long long {{ {values} }};"
        probe = self._parse(source, "-Xclang", "-ast-dump-filter=abi_probe")
        numbers = (int(value["inner"][0]["value"]) for value in probe["inner"])
        return dict(zip(expressions, numbers, strict=True))

    def _add_record(self, record: str, fields: list[Field]) -> None:
        name = record.split()[1]
        size = self._values[f"sizeof({record})"]
        policy = EXTENSIBLE if fields[0].path == "struct_size" else "frozen"
        self.entries[f"struct {name}"] = f"size {size}, {policy}"
        padding = set(range(size))
        for field in fields:
            path = f"{name}.{field.path}"
            if field.node.get("isBitfield"):
                self.violations.append(f"{path} is a bitfield; use a fixed-width integer")
                continue
            offset, width = (self._values[text] for text in _placement(record, field))
            spelling = "record" if field.is_record else field.node["type"]["qualType"]
            kind = "member" if field.in_union else "field"
            self.entries[f"{kind} {path}"] = f"offset {offset}, size {width}, {spelling}"
            if not field.is_record:
                padding -= set(range(offset, offset + width))
            if self._is_enum(field.node["type"]):
                self.violations.append(f"{path} has an enum type; use int32_t")
        if padding:
            self.violations.append(f"{name} has implicit padding at offset {min(padding)}")

    def _is_enum(self, type_: Node) -> bool:
        words = (type_.get("desugaredQualType") or type_["qualType"]).partition("[")[0].split()
        return "*" not in "".join(words) and ("enum" in words or words[-1] in self._enums)


def _fields(record: Node, prefix: str = "") -> Iterator[Field]:
    """The fields of a record, with those of the unnamed records in it."""
    nested = None
    for node in record["inner"]:
        if node["kind"] == "RecordDecl" and "name" not in node:
            nested = node
        elif node["kind"] == "FieldDecl":
            path = prefix + node.get("name", "")
            if "name" in node:
                yield Field(path, node, record["tagUsed"] == "union", nested is not None)
            if nested:
                yield from _fields(nested, f"{path}." if "name" in node else prefix)
            nested = None


def _placement(record: str, field: Field) -> list[str]:
    """Expressions for a field's offset and size. A bitfield has neither."""
    if field.node.get("isBitfield"):
        return []
    return [f"offsetof({record}, {field.path})", f"sizeof((({record}*)0)->{field.path})"]


def check_layout_rules(project: Project) -> list[str]:
    return Declarations(project).violations


def check_each_compiles_alone(project: Project) -> list[str]:
    cxx: list[Argument] = [project.gnu("g++"), "-xc++", "-std=c++17"]
    c: list[list[Argument]] = [
        [project.gnu("gcc"), "-xc", "-std=c11"],
        [*project.clang, "-xc", "-std=c11"],
    ]
    reads = headers_in(project.include, project.dlpack)
    problems = []
    for header in headers_in(project.include):
        name = header.relative_to(project.include)
        for compiler in [*c, cxx] if header.parent.name == "c" else [cxx]:
            command = [*compiler, *WARNINGS, *project.includes, "-fsyntax-only", "-"]
            try:
                project.compile(*command, reads=reads, text=f"#include <{name}>\n" * 2)
            except ToolError as error:
                problems.append(f"{name} does not compile alone: {error}")
    return problems
