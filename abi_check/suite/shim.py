"""Our shim functions' signatures, against PyTorch's declarations.

Compiling the definitions again would take minutes. Instead the preprocessor extracts each
signature, and one generated source compares them all.
"""

import re
from pathlib import Path

from abi_check.suite import libraries
from abi_check.suite.project import SUITE, Argument, Project, ToolError, headers_in, run

MACROS = """\
#define AOTI_SHIM_FUNCTION(Result, name, ...) @name@Result(__VA_ARGS__)@
#define AOTI_SHIM_OP(name, schema, ...) @name@int32_t(__VA_ARGS__)@
#define AOTI_SHIM_FUNCTION_THAT(traits, name, ...) @name@int32_t(__VA_ARGS__)@
"""
FOLDERS = ("aoti_shim", "proxy_executor")
TYPES = SUITE / "shim_types.inc"


def sources(root: Path) -> list[Path]:
    """The files that define shim functions, after the headers whose macros they may use."""
    paths = [path for folder in FOLDERS for path in (root / folder).rglob("*.h")]
    paths = [p for p in paths if p.name != "symbol_table.h" and "AOTI_SHIM_" in p.read_text()]
    units = (path for folder in FOLDERS for path in sorted((root / folder).rglob("*.cc")))
    return paths + [p for p in units if "AOTI_SHIM_" in p.read_text() and "_test" not in p.stem]


def signatures(project: Project) -> dict[str, str]:
    """Each function's type, as its definition spells it."""
    text = MACROS
    for path in sources(project.root):
        text += re.sub(r"(?m)^#\s*(include|pragma)\b.*", "", path.read_text())
    expanded = run(*project.clang, "-xc++", "-std=c++20", "-E", "-P", "-w", "-", text=text)
    found = re.findall(r"@\s*(\w+)\s*@([^@]+)@", expanded)
    return {name: " ".join(type_.split()) for name, type_ in found}


def check_signatures(project: Project) -> list[str]:
    ours = signatures(project)
    table = libraries.shim_functions(project)
    problems = [f"{name}: found no definition to check" for name in sorted(table - ours.keys())]
    # The file name of each line is its function's, so that every diagnostic names one.
    source = f'#include "{TYPES}"\nnamespace ours {{\n'
    for name, type_ in ours.items():
        source += f'#line 1 "{name}"\nstatic_assert(kAgree<{type_}, decltype(::{name})>);\n'
    command: list[Argument] = [
        project.gnu("g++"),
        "-xc++",
        "-std=c++20",
        "-fsyntax-only",
        "-w",
        "-",
    ]
    includes = [
        "-iquote",
        project.root,
        *project.includes,
        "-isystem",
        *project.torch_env.glob("lib/python3.??/site-packages/torch/include"),
    ]
    reads = [TYPES, *headers_in(*(project.root / folder for folder in FOLDERS))]
    try:
        project.compile(*command, *includes, reads=reads, text=source + "}\n")
    except ToolError as error:
        reasons = dict(reversed(re.findall(r"(?m)^(\w+):1:\d+: error: (.*)", str(error))))
        problems += [
            f"{name}: ours is `{ours[name]}`, which PyTorch does not declare ({reason})"
            for name, reason in sorted(reasons.items())
        ] or [str(error)]
    return problems
