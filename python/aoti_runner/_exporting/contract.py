"""Writes into a package what PyTorch leaves out of it. docs/contract.md describes the file."""

import contextlib
import inspect
import itertools
import json
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from .._arguments import encode_constant
from .._record import Record
from .compiler import name_tuples
from .sizes import Sizes

_VERSION = 1
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


class Interface:
    """How an exported program is called.

    Args:
        module: What it was exported from. None if that is not at hand.
        call: The example's (args, kwargs).

    Attributes:
        inputs: The graph's node for each leaf of the call that is no constant.
        names: Of those.
        examples: Their values in the example.
    """

    def __init__(self, program: Any, module: Any, call: Any) -> None:
        from torch.export.graph_signature import ConstantArgument, InputKind
        from torch.utils import _pytree

        self.program = program
        self._call = call
        self._named_tuples = name_tuples(program)
        self._declared = (
            list(inspect.signature(module.forward).parameters.values()) if module else []
        )
        self._nodes = {node.name: node for node in program.graph.nodes}
        specs = program.graph_signature.input_specs
        leaves = [each.arg for each in specs if each.kind == InputKind.USER_INPUT]
        self._constants = {
            leaf: each.value
            for leaf, each in enumerate(leaves)
            if isinstance(each, ConstantArgument)
        }
        self._input_leaves = [leaf for leaf in range(len(leaves)) if leaf not in self._constants]
        self.inputs = [self._nodes[leaves[leaf].name] for leaf in self._input_leaves]

        args, kwargs = call
        self._argument_names = [*self._positional_names(), *kwargs]
        paths = [
            ".".join([name, *(str(_key(key)) for key in path)])
            for name, value in zip(self._argument_names, [*args, *kwargs.values()], strict=True)
            for path in _leaf_paths(value)
        ]
        if len(set(paths)) != len(leaves):
            paths = [each.name or f"input{leaf}" for leaf, each in enumerate(leaves)]
        self.names = [paths[leaf] for leaf in self._input_leaves]
        self._leaves, self._spec = _pytree.tree_flatten(call)
        self.examples = [self._leaves[leaf] for leaf in self._input_leaves]
        self.sizes = Sizes(program, [node.meta["val"] for node in self.inputs], self.names)

    def call_with(self, inputs: Sequence[Any]) -> Any:
        """The example's call, with other inputs."""
        return self._spec.unflatten(self._leaves_with(inputs))

    def _leaves_with(self, inputs: Sequence[Any]) -> list[Any]:
        leaves = list(self._leaves)
        for leaf, value in zip(self._input_leaves, inputs, strict=True):
            leaves[leaf] = value
        return leaves

    def _positional_names(self) -> list[str]:
        count = len(self._call[0])
        if not self._declared:
            recorded = getattr(
                self.program.module_call_graph[0].signature, "forward_arg_names", None
            )
            return list(recorded or [f"input{i}" for i in range(count)])[:count]
        names = [each.name for each in self._declared if each.kind in _POSITIONAL][:count]
        return names + [f"input{i}" for i in range(len(names), count)]

    def read_sizes(self) -> Sizes:
        """The program's conditions on sizes, as they stand."""
        leaves = self._leaves_with(range(len(self.inputs)))
        rest = iter(leaves)
        args = tuple(_with_leaves(value, rest) for value in self._call[0])
        kwargs = {name: _with_leaves(value, rest) for name, value in self._call[1].items()}
        arguments = dict(zip(self._argument_names, [*args, *kwargs.values()], strict=True))
        arguments = {"args": args, "flat_args": leaves} | arguments
        for each in self._declared:
            if each.kind == inspect.Parameter.VAR_POSITIONAL:
                arguments[each.name] = args[self._declared.index(each) :]
            elif each.kind == inspect.Parameter.VAR_KEYWORD:
                arguments[each.name] = kwargs
        return self.sizes.read(arguments, [getattr(x, "shape", ()) for x in self.examples])

    def contract(self, weights: Collection[str]) -> dict[str, Any]:
        """`weights` are the names of those that the compiled model has."""
        import torch

        written = _written_nodes(self.program.graph)
        specs = self.program.graph_signature.input_specs
        return {
            "version": _VERSION,
            "inputs": [
                {"name": name, "written": node in written, "dims": self._dims(index)}
                for index, (name, node) in enumerate(zip(self.names, self.inputs, strict=True))
            ],
            "guards": [
                {"code": each.in_cpp(), "text": self.sizes.text(each)} for each in self.sizes.guards
            ],
            "call": {
                "parameters": list(self._parameters()),
                "constants": [
                    {"leaf": leaf, **encode_constant(value)}
                    for leaf, value in self._constants.items()
                ],
                "named_tuples": self._named_tuples,
            },
            "weights": {
                "written": [x.target for x in specs if x.target and self._node_of(x) in written],
                **self._fates(weights),
            },
            "cpu_capability": _capability(torch.backends.cpu.get_cpu_capability()),
        }

    def _node_of(self, spec: Any) -> Any:
        return self._nodes.get(spec.arg.name)

    def _dims(self, index: int) -> list[dict[str, Any]]:
        fake = self.inputs[index].meta["val"]
        return [
            {
                **self.sizes.describe(size),
                "example_size": _hint(fake.shape[dim]),
                "example_stride": _hint(fake.stride(dim)),
            }
            for dim, size in enumerate(self.sizes.dims[index])
        ]

    def _parameters(self) -> Iterator[dict[str, Any]]:
        """In the order in which a call gives them by position."""
        declared = {each.name: each for each in self._declared}
        named = [
            name
            for name, each in declared.items()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        by_position = self._argument_names[: len(self._call[0])]
        next_by_position = [name for name in named if declared[name].kind in _POSITIONAL]
        for name in dict.fromkeys([*by_position, *next_by_position, *self._argument_names, *named]):
            is_given = name in self._argument_names
            yield {
                "name": name,
                "argument": self._argument_names.index(name) if is_given else None,
                "default": encode_constant(declared[name].default) if name in named else {},
            }

    def _fates(self, weights: Collection[str]) -> dict[str, Any]:
        """What became of each of the module's tensors that is not among `weights`."""
        import torch

        program = self.program
        used = {x.target for x in program.graph_signature.input_specs if self._is_used(x)}
        twins: dict[Any, list[str]] = {}
        tensors = {**program.state_dict, **program.constants}
        for name, tensor in tensors.items():
            if (
                type(tensor) in (torch.Tensor, torch.nn.Parameter)
                and tensor.layout == torch.strided
            ):
                identity = (tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride())
                twins.setdefault(identity, []).append(name)
        fates: dict[str, Any] = {"tied": {}, "compiled_in": {}, "unused": []}
        for names in twins.values():
            kept = next((name for name in names if name in weights), None)
            for name in itertools.filterfalse(weights.__contains__, names):
                if kept is not None:
                    fates["tied"][name] = kept
                elif used.intersection(names):
                    fates["compiled_in"][name] = _checksum(tensors[name])
                else:
                    fates["unused"].append(name)
        return fates

    def _is_used(self, spec: Any) -> bool:
        node = self._node_of(spec)
        return node is not None and bool(node.users)


def add_contract(package: Path, contract: dict[str, Any]) -> None:
    """Puts it beside the model's library, where libtorch takes no notice of it."""
    with zipfile.ZipFile(package, "a") as archive:
        library = next(name for name in archive.namelist() if name.endswith(".so"))
        name = zipfile.ZipInfo(f"{library.removesuffix('.so')}_contract.json")
        archive.writestr(name, json.dumps(contract, indent=1, allow_nan=False))


@contextlib.contextmanager
def with_contract(package: Path, contract: dict[str, Any]) -> Iterator[None]:
    """Adds it for a while, without a copy of the package. Only the archive's listing moves."""
    with zipfile.ZipFile(package) as archive:
        end_of_entries = archive.start_dir
    with package.open("rb") as file:
        file.seek(end_of_entries)
        listing = file.read()
    add_contract(package, contract)
    yield
    with package.open("r+b") as file:
        file.seek(end_of_entries)
        file.write(listing)
        file.truncate()


def _leaf_paths(value: Any) -> list[Any]:
    from torch.utils import _pytree

    try:
        return [path for path, _ in _pytree.tree_flatten_with_path(value)[0]]
    except ValueError:  # A class that was registered without names for its fields.
        return [(_pytree.SequenceKey(i),) for i in range(len(_pytree.tree_leaves(value)))]


def _key(key: Any) -> Any:
    return next(getattr(key, field) for field in ("idx", "key", "name") if hasattr(key, field))


def _with_leaves(value: Any, leaves: Iterator[Any]) -> Any:
    """Something in which each path of `value` leads to the next of `leaves`."""
    from torch.utils import _pytree

    paths = _leaf_paths(value)
    own = [next(leaves) for _ in paths]
    # A class, such as a cache of transformers', may raise anything for a leaf that is no tensor.
    with contextlib.suppress(Exception):
        return _pytree.tree_structure(value).unflatten(own)
    root = Record()
    for path, leaf in zip(paths, own, strict=True):
        node = root
        for key in path[:-1]:
            node = dict.setdefault(node, _key(key), Record())
        node[_key(path[-1])] = leaf
    return root


def _hint(size: Any) -> int:
    return size if isinstance(size, int) else int(size.node.hint or 0)


def _capability(name: str) -> str:
    return name.lower() if name in ("AVX2", "AVX512") else "default"


def _checksum(tensor: Any) -> int:
    import torch

    return zlib.crc32(tensor.detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy())


def _written_nodes(graph: Any) -> set[Any]:
    """Those whose tensor an operator writes to, directly or through a view."""
    import torch

    bases: dict[Any, Any] = {}
    written = set()
    for node in graph.nodes:
        schema = getattr(node.target, "_schema", None)
        if schema is None:
            continue
        given = dict(zip((each.name for each in schema.arguments), node.args, strict=False))
        for each in schema.arguments:
            value = (given | dict(node.kwargs)).get(each.name)
            if each.alias_info is None or not isinstance(value, torch.fx.Node):
                continue
            base = bases.get(value, value)
            if each.alias_info.is_write and torch.Tag.inplace_view not in node.target.tags:
                written.add(base)
            if _is_view(node.meta.get("val"), value.meta.get("val")):
                bases[node] = base
    return written


def _is_view(result: Any, operand: Any) -> bool:
    """A schema only says that it may be: `reshape` and `to` can also copy."""
    import torch

    is_tensor = isinstance(result, torch.Tensor) and isinstance(operand, torch.Tensor)
    return is_tensor and result.untyped_storage() is operand.untyped_storage()
