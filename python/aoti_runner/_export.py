"""Compiles a PyTorch module for this runtime. Only this needs PyTorch, and imports it late."""

import contextlib
import copy
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal
from unittest import mock

from ._errors import InvalidArgumentError, NotFoundError
from ._export_check import check_package, cloned
from ._ops import OpsLike, StrPath

# The vector width in bits, and the compiler's -march.
_TARGETS = {"avx2": (256, "x86-64-v3"), "avx512": (512, "x86-64-v4")}
# Tells the runtime which of the example's arguments were tensors, and so its inputs' names.
_FIRST_INPUT_LEAF = "AOTI_RUNNER_FIRST_INPUT_LEAF"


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
    ops: "OpsLike | None" = None,
    check: bool = True,
    rtol: float | None = None,
) -> Path:
    """Compiles `model` to a package for any thread count, and checks it against eager PyTorch.

    The package is an ordinary one of AOTInductor's. After a failure, `path` is as it was.

    Args:
        model: A torch.nn.Module, which is compiled in evaluation mode, or an ExportedProgram. It is
            left as it was.
        example_inputs: Its positional arguments, or one tensor. For a program they serve the
            check, and None means those that it was exported with.
        path: The .pt2 file to write.
        example_kwargs: Its keyword arguments. Only these keep their names.
        dynamic_shapes: As torch.export.export takes them. A program has its own.
        strict: As torch.export.export takes it. The default is that function's.
        instruction_set: What a CPU needs to run the model's own kernels. "native" is all that this
            one has. The runtime's operators use the best that they find in any case.
        freezing: Folds and fuses layers. That is faster, but weights lose their names.
        inductor_configs: Further options, which take precedence.
        ops: The model's custom ops, for the check; see `load`. One that is not given runs in
            PyTorch.
        check: Turn it off for a model that draws random numbers.
        rtol: The error allowed, relative to each output's largest value.

    Raises:
        ExportError: The check failed.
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
        **_target_configs(instruction_set),
        **(inductor_configs or {}),
    }

    with (
        torch.no_grad(),
        contextlib.nullcontext() if is_program else _evaluating(model),
        _without_extensions(instruction_set),
        tempfile.TemporaryDirectory(prefix=".aoti-", dir=target.parent) as scratch,
    ):
        draft = Path(scratch, "model.pt2").resolve()
        if is_program:
            program = copy.copy(model)
            if program.example_inputs is None:
                program.example_inputs = cloned(call)
        else:
            options = {} if strict is None else {"strict": strict}
            program = torch.export.export(
                model, *cloned(call), dynamic_shapes=dynamic_shapes, **options
            )
        metadata = {**configs.get("aot_inductor.metadata", {}), **_place_of_inputs(program)}
        torch._inductor.aoti_compile_and_package(
            program,
            package_path=os.fspath(draft),
            inductor_configs=configs | {"aot_inductor.metadata": metadata},
        )
        if check:
            check_package(draft, program.module() if is_program else model, call, ops, rtol)
        draft.replace(target)
    return target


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


def _place_of_inputs(program: Any) -> dict[str, str]:
    """The metadata that a call with constants needs."""
    from torch.export.graph_signature import ConstantArgument, InputKind

    leaves = [
        each.arg
        for each in program.graph_signature.input_specs
        if each.kind == InputKind.USER_INPUT
    ]
    inputs = [index for index, leaf in enumerate(leaves) if not isinstance(leaf, ConstantArgument)]
    return {_FIRST_INPUT_LEAF: str(inputs[0])} if 0 < len(inputs) < len(leaves) else {}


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
def _evaluating(model: Any) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training
