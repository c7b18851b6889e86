"""Sets Inductor and a module up for a package that runs anywhere."""

import collections
import contextlib
import warnings
from collections.abc import Iterator
from typing import Any
from unittest import mock

from .._errors import InvalidArgumentError

# The vector width in bits, and the compiler's -march.
_TARGETS = {"avx2": (256, "x86-64-v3"), "avx512": (512, "x86-64-v4")}


def target_configs(instruction_set: str) -> dict[str, Any]:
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
def without_extensions(instruction_set: str) -> Iterator[None]:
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
def without_tuning_guards() -> Iterator[None]:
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
def evaluating(model: Any) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training


def shared_weights_configs(freezing: bool) -> dict[str, Any]:
    """Keeps the weights in files that models can share, where PyTorch can do that."""
    from torch._inductor import config

    if freezing or not hasattr(config.aot_inductor, "package_constants_on_disk_format"):
        return {}
    return {
        "aot_inductor.package_constants_in_so": False,
        "aot_inductor.package_constants_on_disk_format": "pickle_weights",
    }


def name_tuples(program: Any) -> dict[str, list[str]]:
    """Returns the fields of each named tuple of a program's call, by the name of its class.

    PyTorch cannot package one whose class was not registered, so this registers those.
    """
    from torch.utils import _pytree

    fields = {}
    specs = [program.call_spec.in_spec, program.call_spec.out_spec]
    while specs:
        spec = specs.pop()
        specs += spec.children() if hasattr(spec, "children") else spec.children_specs
        if spec.type is not collections.namedtuple:
            continue
        kind = spec.context
        if kind not in _pytree.SUPPORTED_SERIALIZED_TYPES:
            name = f"{kind.__module__}.{kind.__qualname__}"
            while name in _pytree.SERIALIZED_TYPE_TO_PYTHON_TYPE:
                name += "_"
            _pytree._register_namedtuple(kind, serialized_type_name=name)
        fields[_pytree.SUPPORTED_SERIALIZED_TYPES[kind].serialized_type_name] = list(kind._fields)
    return fields
