"""Tests the suite: breaks a copy of the project in one way at a time. Nothing is rebuilt."""

import dataclasses
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from abi_check.suite import baseline, headers, libraries, schemas, shim
from abi_check.suite.project import Check, Project, ToolError, run

type Edit = Callable[[Project], object]

ERROR, MODEL, PLUGIN = (f"include/aoti/c/{name}.h" for name in ("error", "model", "plugin"))
THRIFT = "schemas/enums.thrift"
FLATBUFFERS = "schemas/op_calls.fbs"


@contextmanager
def copy_of(project: Project) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        copy = dataclasses.replace(project, root=root, prefix=root / "prefix", cache=root / "cache")
        shutil.copytree(project.include, copy.include)
        shutil.copytree(project.dlpack, copy.dlpack)
        shutil.copytree(project.baseline, copy.baseline)
        (root / "schemas").mkdir()
        for schema in schemas.schema_files(project.root):
            shutil.copy(schema, root / "schemas")
        copy.library.parent.mkdir()
        shutil.copyfile(project.library, copy.library)
        yield copy


def replace(file: str, old: str, new: str) -> Edit:
    def edit(project: Project) -> None:
        text = (project.root / file).read_text()
        if old not in text:
            raise ToolError(f"{file} no longer has `{old}`; mend this test")
        (project.root / file).write_text(text.replace(old, new, 1))

    return edit


def swap(file: str, first: str, second: str) -> Edit:
    steps = ((first, "\0"), (second, first), ("\0", second))
    return lambda project: [replace(file, *step)(project) for step in steps]


def append_field(struct: str, field: str) -> Edit:
    return replace(MODEL, f"}} {struct};", f"{field}; }} {struct};")


def remove_symbol(project: Project) -> None:
    names = project.root / "names"
    names.write_text("aoti_model_run aoti_model_go\n")
    run(project.tool("patchelf"), "--rename-dynamic-symbols", names, project.library)


def remove_shim_function(project: Project) -> None:
    run(project.gnu("objcopy"), "-w", "-N", "*aoti_torch_get_dim_entry*", project.library)


def add_dependency(project: Project) -> None:
    run(project.tool("patchelf"), "--add-needed", "libtorch.so", project.library)


def renumber_thrift_field(project: Project) -> None:
    """The schema has only enums, so this releases a struct first."""
    for folder, number in ((project.baseline, 1), (project.root, 2)):
        with (folder / THRIFT).open("a") as schema:
            schema.write(f"struct Sample {{ {number}: i32 count }}\n")


def reorder_flatbuffers_fields(project: Project) -> None:
    for folder, fields in ((project.baseline, "a:int; b:int;"), (project.root, "b:int; a:int;")):
        with (folder / FLATBUFFERS).open("a") as schema:
            schema.write(f"table Sample {{ {fields} }}\n")


def expect(text: str, problems: list[str]) -> list[str]:
    return [] if any(text in p for p in problems) else [f"expected `{text}`, found {problems}"]


def catches(edit: Edit, named: str, check: Check = baseline.check) -> Check:
    def test(project: Project) -> list[str]:
        with copy_of(project) as copy:
            edit(copy)
            return expect(named, check(copy))

    return test


def catches_shim_drift(project: Project) -> list[str]:
    with copy_of(project) as copy:
        for folder in (*shim.FOLDERS, "base", "formats", "schemas"):
            shutil.copytree(project.root / folder, copy.root / folder, dirs_exist_ok=True)
        file = "aoti_shim/exports/tensors/accessor_exports.cc"
        replace(file, "aoti_torch_get_dim,", "aoti_torch_get_dim, int32_t extra,")(copy)
        replace(file, "aoti_torch_get_numel,", "aoti_torch_invented,")(copy)
        problems = shim.check_signatures(copy)
    names = (
        "aoti_torch_get_dim: ours",
        "aoti_torch_invented: ours",
        "aoti_torch_get_numel: found no",
    )
    return [miss for name in names for miss in expect(name, problems)]


def records(edit: Edit, named: str, plugin_step: int) -> Check:
    def test(project: Project) -> list[str]:
        with copy_of(project) as copy:
            baseline.update(copy)  # The tree may have additions of its own.
            old = baseline.released(copy)
            edit(copy)
            problems = expect(f"addition: {named}", baseline.check(copy))
            problems += baseline.update(copy) + baseline.check(copy)
            new = baseline.released(copy)
        steps = [int(new[k]) - int(old[k]) for k in (baseline.API_MINOR, baseline.PLUGIN_MINOR)]
        return problems + ([] if steps == [1, plugin_step] else [f"the versions grew by {steps}"])

    return test


def refuses_to_record_a_break(project: Project) -> list[str]:
    with copy_of(project) as copy:
        append_field("AotiRunOptions", "int64_t added")(copy)
        replace(ERROR, "SYSTEM = 7", "SYSTEM = 70")(copy)
        files = (copy.baseline / baseline.FILE, copy.root / ERROR)
        before = [file.read_text() for file in files]
        problems = expect("AOTI_ERROR_SYSTEM", baseline.update(copy))
        return problems + ([] if before == [f.read_text() for f in files] else ["it wrote files"])


BREAKS: dict[str, Check] = {
    "a renumbered enum": catches(
        replace(ERROR, "SYSTEM = 7", "SYSTEM = 70"), "break: enum AOTI_ERROR_SYSTEM changed"
    ),
    "swapped fields": catches(
        swap(MODEL, "int64_t min;", "int64_t max;"), "break: field AotiDim.min changed"
    ),
    "a widened field": catches(
        replace(MODEL, "int32_t rank;", "int64_t rank;"), "break: field AotiInputInfo.rank changed"
    ),
    "a field inserted in the middle": catches(
        replace(MODEL, "void* stream;", "void* added; void* stream;"),
        "break: field AotiRunOptions.added was inserted",
    ),
    "a frozen struct that grew": catches(
        append_field("AotiDim", "int64_t added"), "break: field AotiDim.added was added to a frozen"
    ),
    "a removed symbol": catches(remove_symbol, "break: symbol aoti_model_run was removed"),
    "a removed shim function": catches(remove_shim_function, "break: shim aoti_torch_get_dim was"),
    "a changed parameter type": catches(
        replace(MODEL, "bytes, size_t size", "bytes, int32_t size"),
        "break: function aoti_model_load_from_memory changed",
    ),
    "a changed return type": catches(
        replace(ERROR, "int32_t aoti_error_code", "int64_t aoti_error_code"),
        "break: function aoti_error_code changed",
    ),
    "a reordered host table": catches(
        swap(PLUGIN, "(*fail)", "(*set_result)"), "break: field AotiHost.fail changed"
    ),
    "a renumbered Thrift value": catches(
        swap(THRIFT, " UInt8 =", " Int8 ="), "break: thrift DType.Int8 changed"
    ),
    "a renumbered Thrift field": catches(
        renumber_thrift_field, "removed for Id = 1 in Sample", schemas.check_conformance
    ),
    "a reordered FlatBuffers field": catches(
        reorder_flatbuffers_fields,
        "offsets differ for field: aoti.schemas.fb.Sample.b",
        schemas.check_conformance,
    ),
    "implicit padding": catches(
        append_field("AotiRunOptions", "int32_t added"),
        "AotiRunOptions has implicit padding",
        headers.check_layout_rules,
    ),
    "an enum-typed field": catches(
        replace(MODEL, "int32_t dtype;", "AotiDType dtype;"),
        "AotiInputInfo.dtype has an enum type",
        headers.check_layout_rules,
    ),
    "a bitfield": catches(
        replace(MODEL, "int32_t rank;", "int32_t rank : 8;"),
        "AotiInputInfo.rank is a bitfield",
        headers.check_layout_rules,
    ),
    "a new dependency": catches(add_dependency, "needs libtorch.so", libraries.check_allowlist),
    "a drifted, an invented and a missed shim signature": catches_shim_drift,
}

CHECKS: dict[str, Check] = {f"catches {name}": test for name, test in BREAKS.items()} | {
    "--update records an appended field": records(
        append_field("AotiRunOptions", "int64_t added"), "field AotiRunOptions.added", plugin_step=0
    ),
    "--update records a new kind of plugin value": records(
        replace(PLUGIN, "AOTI_VALUE_NONE = 0,", "AOTI_VALUE_NONE = 0, AOTI_VALUE_ADDED = 999,"),
        "enum AOTI_VALUE_ADDED",
        plugin_step=1,
    ),
    "--update refuses a break": refuses_to_record_a_break,
}
