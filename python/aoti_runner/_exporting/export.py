"""Compiles a PyTorch module for this runtime. Only this needs PyTorch, and imports it late."""

import contextlib
import copy
import os
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from .._errors import InvalidArgumentError, NotFoundError, UnsupportedError
from .._load import load_package
from .._ops import OpsLike, StrPath
from .._reports import inspect
from . import archive, compiler
from .check import Comparison, ExportError, Pair, cloned, gpu_of
from .contract import Interface, add_contract, with_contract
from .edges import Shortfall, try_edges
from .entry_points import EntryPoint, are_entry_points, calling, method_of
from .sizes import UnknownGuardError
from .torch_ops import with_python_kernels


def export(
    model: Any,
    example_inputs: Any,
    path: StrPath,
    *,
    example_kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    strict: bool | None = None,
    instruction_set: Literal["avx2", "avx512", "native"] = "avx2",
    freezing: bool = False,
    inductor_configs: Mapping[str, Any] | None = None,
    extra_files: Mapping[str, str | bytes] | None = None,
    ops: OpsLike | None = None,
    check: bool = True,
    rtol: float | None = None,
) -> Path:
    """Compiles `model` to a package for any thread count, and checks it against eager PyTorch.

    The package is an ordinary one of AOTInductor's, with a contract: the ranges of its sizes, its
    constant arguments and its names, which the runtime enforces. After a failure, `path` is as it
    was.

    Args:
        model: A torch.nn.Module, which is compiled in evaluation mode, or an ExportedProgram. It is
            left as it was.
        example_inputs: Its positional arguments, or one tensor. For a program they serve the
            check, and None means those that it was exported with. For a package of several models
            that share the module's weights and state, give an `EntryPoint` for each, by name.
        path: The .pt2 file to write.
        example_kwargs: Its keyword arguments.
        dynamic_shapes: As torch.export.export takes them. A program has its own.
        strict: As torch.export.export takes it. The default is that function's.
        instruction_set: What a CPU needs to run the model's own kernels. "native" is all that this
            one has. The runtime's operators use the best that they find in any case.
        freezing: Folds and fuses layers. That is faster, but weights lose their names.
        inductor_configs: Further options, which take precedence.
        extra_files: To keep in the package, by name, such as a tokenizer's.
        ops: The model's custom ops, for the check; see `load`. One that is not given runs in
            PyTorch.
        check: Compares two calls in a row, and the edges of each range of sizes. Entry points are
            also called in their order, on one state. Turn it off for a model that draws
            random numbers.
        rtol: The error allowed, relative to each output's largest value.

    Raises:
        ExportError: The check failed, or PyTorch cannot compile a range that was declared.
    """
    try:
        import torch
        import torch._inductor
    except ImportError as error:
        raise ImportError("aoti_runner.export needs PyTorch: pip install torch") from error

    target = Path(path)
    if not target.parent.is_dir():
        raise NotFoundError(f"cannot write {target}: there is no folder {target.parent}")
    is_program = isinstance(model, torch.export.ExportedProgram)
    if is_program and (dynamic_shapes is not None or strict is not None):
        raise InvalidArgumentError(
            "dynamic_shapes and strict apply to a module; this program is exported already"
        )
    is_several = are_entry_points(example_inputs)
    if is_several and (is_program or example_kwargs is not None or dynamic_shapes is not None):
        raise InvalidArgumentError(
            "entry points are methods of a module, and each has its own example_kwargs and "
            "dynamic_shapes"
        )
    archive.check_file_names(extra_files or {})
    configs: dict[str, Any] = {
        "cpp.dynamic_threads": True,
        "freezing": freezing,
        "always_keep_tensor_constants": not freezing,
        **compiler.target_configs(instruction_set),
        **(compiler.shared_weights_configs(freezing) if is_several else {}),
        **(inductor_configs or {}),
    }
    settings = _Settings(configs, strict, ops, check, rtol)
    with (
        torch.no_grad(),
        contextlib.nullcontext() if is_program else compiler.evaluating(model),
        compiler.without_extensions(instruction_set),
        compiler.without_tuning_guards(),
        tempfile.TemporaryDirectory(prefix=".aoti-", dir=target.parent) as scratch,
    ):
        package = Path(scratch, "model.pt2").resolve()
        if is_several:
            shortfalls = _compile_several(model, example_inputs, package, settings)
        else:
            entry = EntryPoint(
                example_inputs, example_kwargs=example_kwargs, dynamic_shapes=dynamic_shapes
            )
            draft = _compile(model, entry, package, settings)
            package, shortfalls = draft.path, draft.shortfalls
        _report(shortfalls)
        archive.add_extra_files(package, extra_files or {})
        package.replace(target)
    return target


@dataclass(frozen=True)
class _Settings:
    configs: Mapping[str, Any]
    strict: bool | None
    ops: OpsLike | None
    check: bool
    rtol: float | None


@dataclass(frozen=True)
class _Draft:
    path: Path
    interface: Interface
    shortfalls: list[Shortfall]

    def rank(self) -> tuple[int, int]:
        """The lower, the better."""
        broken = sum(each.is_promised and not each.is_empty for each in self.shortfalls)
        return broken, len(self.shortfalls)


def _compile(model: Any, entry: EntryPoint, path: Path, settings: _Settings) -> _Draft:
    """Compiles the `forward` of a module, or a program, to `path` or to a folder beside it."""
    import torch

    is_program = isinstance(model, torch.export.ExportedProgram)
    call = (
        _call_of_program(model, entry.example_inputs, entry.example_kwargs)
        if is_program
        else _call_of(entry.example_inputs, entry.example_kwargs)
    )

    def trace() -> Interface:
        if not is_program:
            options = {} if settings.strict is None else {"strict": settings.strict}
            shapes = entry.dynamic_shapes
            if hasattr(shapes, "dynamic_shapes"):  # It knows the tensors, and not their clones.
                shapes = shapes.dynamic_shapes(model, *call)
            traced = torch.export.export(model, *cloned(call), dynamic_shapes=shapes, **options)
            return Interface(traced, model, call)
        program = copy.copy(model)
        if program.example_inputs is None:
            program.example_inputs = cloned(call)
        return Interface(program, None, call)

    def build(interface: Interface, draft: Path) -> _Draft:
        draft.parent.mkdir(exist_ok=True)
        torch._inductor.aoti_compile_and_package(
            interface.program, package_path=os.fspath(draft), inductor_configs={**settings.configs}
        )
        eager = None
        if settings.check and entry.check:
            eager = interface.program.module() if is_program else model
        return _Draft(
            draft, interface, _examine(draft, interface, eager, settings.ops, settings.rtol)
        )

    draft = build(trace(), path)
    if not is_program and any(x.is_promised or not x.is_empty for x in draft.shortfalls):
        return _widened(draft, trace, build)
    return draft


def _compile_several(
    model: Any, entries: Mapping[str, EntryPoint], path: Path, settings: _Settings
) -> list[Shortfall]:
    methods = {name: method_of(model, name, entry) for name, entry in entries.items()}
    drafts = {}
    for index, (name, entry) in enumerate(entries.items()):
        own = path.parent / str(index) / path.name
        try:
            drafts[name] = _compile(calling(model, methods[name]), entry, own, settings)
        except ExportError as error:
            raise ExportError(f"{name}: {error}") from None
    archive.merge({name: draft.path for name, draft in drafts.items()}, model, path)
    if problems := inspect(path).get("sharing_problems"):
        raise ExportError(f"the entry points cannot share their state: {'; '.join(problems)}")
    if settings.check:
        checked = {name: methods[name] for name, entry in entries.items() if entry.check}
        _check_in_order(path, model, checked, drafts, settings)
    return [
        replace(each, sizes=f"{each.sizes} in {name}")
        for name, draft in drafts.items()
        for each in draft.shortfalls
    ]


def _check_in_order(
    path: Path,
    model: Any,
    methods: Mapping[str, str],
    drafts: Mapping[str, _Draft],
    settings: _Settings,
) -> None:
    """Goes through the examples twice, so that each model meets the state of all the others."""
    ops = settings.ops
    for draft in drafts.values():
        ops = with_python_kernels(draft.path, ops)
    gpu = next(filter(None, (gpu_of(draft.interface) for draft in drafts.values())), None)
    try:
        package = load_package(path, ops=ops, device=gpu)
    except UnsupportedError as error:
        raise ExportError(f"{error}\nTo export it unchecked, pass check=False.") from None
    eager = copy.deepcopy(model)
    with package:
        for name in [*methods, *methods]:
            interface = drafts[name].interface
            pair = Pair(package[name], calling(eager, methods[name]), interface, settings.rtol, {})
            outcome = pair.compare(interface.examples)
            if outcome.eager_error:
                return  # The examples do not fit together, or have filled a cache.
            if problem := outcome.refusal or outcome.difference:
                raise ExportError(
                    f"{name} differs from eager PyTorch after the entry points before it, so they "
                    f"do not share some state that the module does: {problem}. Keep state in "
                    "buffers, and write to those in place"
                )


def _examine(
    package: Path, interface: Interface, eager: Any, ops: OpsLike | None, rtol: float | None
) -> list[Shortfall]:
    """Adds the contract to the package, as checks against `eager` have narrowed it."""
    try:
        sizes = interface.read_sizes()
    except UnknownGuardError as error:
        raise ExportError(
            f"PyTorch compiled the model under a condition that cannot be enforced: {error}"
        ) from None
    weights = {each["name"] for each in inspect(package)["weights"]["tensors"]}
    with contextlib.ExitStack() as stack:
        comparison = None
        if eager is not None:
            stack.enter_context(with_contract(package, interface.contract(weights)))
            comparison = Comparison(package, eager, interface, ops, rtol)
            stack.callback(comparison.close)
            comparison.check_example(interface.examples)
        shortfalls = try_edges(sizes, interface.examples, comparison)
    add_contract(package, interface.contract(weights))
    return shortfalls


def _widened(
    first: _Draft, trace: Callable[[], Interface], build: Callable[[Interface, Path], _Draft]
) -> _Draft:
    """Has PyTorch trace without taking sizes to be 2 or more, where that promises more of them.

    That is not the first choice, as PyTorch then forgoes some optimizations.
    """
    from torch.fx.experimental import _config

    if not hasattr(_config, "backed_size_oblivious"):
        return first
    # Whatever PyTorch raises in this mode, the first draft says more about the user's model.
    with _config.patch(backed_size_oblivious=True), contextlib.suppress(Exception):
        interface = trace()
        sizes = interface.read_sizes()
        if any(not sizes.objection(each.shapes) for each in first.shortfalls):
            second = build(interface, first.path.parent / "widened" / "model.pt2")
            return min(first, second, key=_Draft.rank)
    return first


def _report(shortfalls: Sequence[Shortfall]) -> None:
    """A Dim without a minimum declares 0, which its user need not want. So that only warns."""
    promised = sorted((x for x in shortfalls if x.is_promised), key=lambda x: x.is_empty)
    if not promised:
        return
    first = promised[0]
    problem = f"the compiled model cannot take {first.sizes}, in the declared range: {first.reason}"
    if not first.is_empty:
        raise ExportError(
            f"{problem}. Narrow the range, or use Dim.AUTO to have such sizes refused"
        )
    warnings.warn(f"{problem}. It will refuse that size; declare min=1", stacklevel=3)


def _call_of(
    inputs: Any, keywords: Mapping[str, Any] | None
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    import torch

    if isinstance(inputs, Mapping):
        raise TypeError("example_inputs is for positional arguments; pass a dict as example_kwargs")
    args = (inputs,) if isinstance(inputs, torch.Tensor) else tuple(inputs)
    return args, dict(keywords or {})


def _call_of_program(program: Any, inputs: Any, keywords: Mapping[str, Any] | None) -> Any:
    """The arguments as the program takes them. Its keywords may come by position too."""
    if inputs is None and not keywords:
        if program.example_inputs is None:
            raise InvalidArgumentError("this program keeps no example inputs; pass some")
        inputs = program.example_inputs
    spec = program.call_spec.in_spec
    positional, named = spec.unflatten([None] * spec.num_leaves)
    is_pair = isinstance(inputs, tuple) and list(map(type, inputs)) == [tuple, dict]
    if (
        is_pair
        and not keywords
        and (len(inputs[0]), set(inputs[1])) == (len(positional), set(named))
    ):
        inputs, keywords = inputs
    elif isinstance(inputs, Mapping) and not positional and not keywords:
        inputs, keywords = (), inputs

    args, kwargs = _call_of(() if inputs is None else inputs, keywords)
    by_position = dict(zip(named, args[len(positional) :], strict=False))
    if len(args) != len(positional) + len(by_position) or sorted([*by_position, *kwargs]) != sorted(
        named
    ):
        raise TypeError(
            f"the program takes {len(positional)} positional arguments and the keywords "
            f"{list(named)}, and got {len(args)} and {list(kwargs)}"
        )
    return args[: len(positional)], {name: (by_position | kwargs)[name] for name in named}
