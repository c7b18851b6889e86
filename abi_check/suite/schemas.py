"""The Thrift and FlatBuffers schemas, against their released copies."""

import json
import tempfile
from pathlib import Path

from abi_check.suite.project import Project, ToolError, run


def schema_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("schemas/*.thrift"), *folder.glob("schemas/*.fbs")])


def thrift_values(project: Project) -> dict[str, str]:
    """Entries for the enumerators: `thrift --audit` misses two that trade their numbers."""
    entries = {}
    with tempfile.TemporaryDirectory() as folder:
        for schema in project.root.glob("schemas/*.thrift"):
            run(project.tool("thrift"), "--gen", "json", "-out", folder, schema)
            for enum in json.loads(Path(folder, f"{schema.stem}.json").read_text())["enums"]:
                for member in enum["members"]:
                    entries[f"thrift {enum['name']}.{member['name']}"] = str(member["value"])
    return entries


def check_conformance(project: Project) -> list[str]:
    problems = []
    for released in schema_files(project.baseline):
        current = project.root / "schemas" / released.name
        tool, option = (
            ("thrift", "--audit") if released.suffix == ".thrift" else ("flatc", "--conform")
        )
        try:
            run(project.tool(tool), option, released, current)
        except ToolError as error:
            # flatc prints its usage before the reason.
            reason = str(error).rpartition("error:")[2].strip()
            problems.append(f"{released.name} fails {tool} {option}: {reason}")
    return problems
