"""./dev abi-check [--update]"""

import argparse
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

from abi_check.suite import baseline, headers, libraries, old_clients, schemas, self_test, shim
from abi_check.suite.project import Check, Project, ToolError

CHECKS: dict[str, Check] = {
    "the ABI matches the baseline": baseline.check,
    "public structs follow the layout rules": headers.check_layout_rules,
    "the schemas conform to the released ones": schemas.check_conformance,
    "each public header compiles alone": headers.check_each_compiles_alone,
    "exports and dependencies are allowed": libraries.check_allowlist,
    "exports are what the headers declare": libraries.check_exports_are_declared,
    "shim signatures are PyTorch's": shim.check_signatures,
    "released clients and plugins run": old_clients.check_clients,
    "shorter and longer structs follow the rules": old_clients.check_sized_structs,
}


def attempt(check: Check, project: Project) -> list[str]:
    try:
        return check(project)
    except (ToolError, OSError) as error:
        return [str(error)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev abi-check", description="Guards the public ABI.")
    parser.add_argument("--update", action="store_true", help="record additions; refuses a break")
    options = parser.parse_args()
    project = Project.from_environment()

    checks = CHECKS | self_test.CHECKS
    if options.update:
        checks = {"the baseline is updated, unless that would record a break": baseline.update}

    failed = 0
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda check: attempt(check, project), checks.values())
        for name, problems in zip(checks, results, strict=True):
            print(f"{'FAIL' if problems else 'ok':4}  {name}", flush=True)
            for problem in problems:
                print(textwrap.indent(problem, " " * 8))
            failed += bool(problems)
    print(f"{len(checks) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
