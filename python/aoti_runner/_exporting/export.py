"""Compiles a PyTorch module for this runtime. Only this needs PyTorch, and imports it late."""

import contextlib
import copy
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from unittest import mock

from .._errors import InvalidArgumentError, NotFoundError
from .._ops import OpsLike, StrPath
from .check import Comparison, ExportError, cloned
from .contract import Interface, add_contract, with_contract
from .edges import Shortfall, try_edges
from .sizes import UnknownGuardError
from .torch_ops import describe

# The vector width in bits, and the compiler's -march.
_TARGETS = {"avx2": (256, "x86-64-v3"), "avx512": (512, "x86-64-v4")}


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
            check, and None means those that it was exported with.
        path: The .pt2 file to write.
        example_kwargs: Its keyword arguments.
        dynamic_shapes: As torch.export.export takes them. A program has its own.
        strict: As torch.export.export takes it. The default is that function's.
        instruction_set: What a CPU needs to run the model's own kernels. "native" is all that this
            one has. The runtime's operators use the best that they find in any case.
        freezing: Folds and fuses layers. That is faster, but weights lose their names.
        inductor_configs: Further options, which take precedence.
        ops: The model's custom ops, for the check; see `load`. One that is not given runs in
            PyTorch.
        check: Compares two calls in a row, and the edges of each range of sizes. Turn it off for a
            model that draws random numbers.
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
    call = (
        _call_of_program(model, example_inputs, example_kwargs)
        if is_program
        else _call_of(example_inputs, example_kwargs)
    )
    configs: dict[str, Any] = {
        "cpp.dynamic_threads": True,
        "freezing": freezing,
        "always_keep_tensor_constants": not freezing,
        **_target_configs(instruction_set),
        **(inductor_configs or {}),
    }

    def trace() -> Interface:
        if not is_program:
            options = {} if strict is None else {"strict": strict}
            traced = torch.export.export(
                model, *cloned(call), dynamic_shapes=dynamic_shapes, **options
            )
            return Interface(traced, model, call)
        program = copy.copy(model)
        if program.example_inputs is None:
            program.example_inputs = cloned(call)
        return Interface(program, None, call)

    def build(interface: Interface, draft: Path) -> _Draft:
        draft.parent.mkdir(exist_ok=True)
        torch._inductor.aoti_compile_and_package(
            interface.program, package_path=os.fspath(draft), inductor_configs=dict(configs)
        )
        eager = (interface.program.module() if is_program else model) if check else None
        return _Draft(draft, interface, _examine(draft, interface, eager, ops, rtol))

    with (
        torch.no_grad(),
        contextlib.nullcontext() if is_program else _evaluating(model),
        _without_extensions(instruction_set),
        _without_tuning_guards(),
        tempfile.TemporaryDirectory(prefix=".aoti-", dir=target.parent) as scratch,
    ):
        draft = build(trace(), Path(scratch, "model.pt2").resolve())
        if not is_program and any(x.is_promised or not x.is_empty for x in draft.shortfalls):
            draft = _widened(draft, trace, build)
        _report(draft.shortfalls)
        draft.path.replace(target)
    return target


@dataclass(frozen=True)
class _Draft:
    path: Path
    interface: Interface
    shortfalls: list[Shortfall]

    def rank(self) -> tuple[int, int]:
        """The lower, the better."""
        broken = sum(each.is_promised and not each.is_empty for each in self.shortfalls)
        return broken, len(self.shortfalls)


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
    weights = {each["name"] for each in describe(package)["weights"]["tensors"]}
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


def _target_configs(instruction_set: str) -> dict[str, Any]:
    import torch
    from torch._inductor import config

    # PyTorch's probe of the compiler fails on some builds, which then emit scalar kernels.
    configs: dict[str, Any] = {"cpp.vec_isa_ok": True}
    if instruction_set == "native":
        return configs
    if instruction_set not in _TARGETS:
        expected = ", ".join([*_TARGETS, "native"])
        raise InvalidArgumentError(f"instruction_set: expected {expected}, got {instruction_set!r}")
    configs["cpp.simdlen"], march = _TARGETS[instruction_set]
    if hasattr(config.cpp, "march"):
        configs["cpp.march"] = march
    else:
        warnings.warn(
            f"PyTorch {torch.__version__} always compiles with -march=native, so the package may "
            f"need more than {instruction_set}; `aoti inspect` shows what",
            stacklevel=3,
        )
    return configs


@contextlib.contextmanager
def _without_extensions(instruction_set: str) -> Iterator[None]:
    """PyTorch would take the richest set of that width that it found at its first compilation."""
    from torch._inductor import cpu_vec_isa

    if instruction_set == "native":
        cpu_vec_isa.valid_vec_isa_list.cache_clear()
        yield
        return
    chosen = cpu_vec_isa.VecAVX2() if instruction_set == "avx2" else cpu_vec_isa.VecAVX512()
    with mock.patch.object(cpu_vec_isa, "valid_vec_isa_list", lambda: [chosen]):
        yield


@contextlib.contextmanager
def _without_tuning_guards() -> Iterator[None]:
    """Inductor picks how to sum and how to tile by the example's sizes, and guards on that.

    Either choice is right for any size, so those guards would narrow a range for nothing.
    """
    from torch._inductor.codegen import cpp
    from torch._inductor.virtualized import V

    def unguarded(choose: Any) -> Any:
        def choice(*args: Any, **kwargs: Any) -> Any:
            with V.graph.sizevars.shape_env.suppress_guards():
                return choose(*args, **kwargs)

        return choice

    with contextlib.ExitStack() as stack:
        for owner, name in (
            (cpp.CppKernel, "need_use_acc_helper"),
            (cpp.TilingSelect, "select_tiling"),
        ):
            if hasattr(owner, name):
                stack.enter_context(mock.patch.object(owner, name, unguarded(getattr(owner, name))))
        yield


@contextlib.contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training
