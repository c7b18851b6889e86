"""The models, and their compiling. Run as a module, it compiles those that are out of date."""

import hashlib
import inspect
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import torch._inductor
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from tests.cuda.gpu_check import build, models

ROOT = Path(__file__).resolve().parents[3]
PREFIX = Path(os.environ["AOTI_SITE"], "aoti_runner/prefix")
FOLDER = Path(os.environ["AOTI_CACHE_DIR"], "cuda-models", torch.__version__)
STABLE_OPS = Path(os.environ["AOTI_SITE"], "libsoftcap_stable.so")

# These two would have PyTorch run kernels of its own as it compiles, and believe the results.
_CONFIGS = {"joint_graph_constant_folding": False, "shape_padding": False, "compile_threads": 1}


class Function(nn.Module):
    """A function of the inputs, and then of some parameters."""

    def __init__(self, function: Callable[..., Any], *parameters: Tensor) -> None:
        super().__init__()
        self.function = function
        self.values = nn.ParameterList(parameters)

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs, *self.values)


class Accumulator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.total = nn.Buffer(torch.zeros(4, 8))

    def forward(self, x: Tensor, counts: Tensor) -> Tensor:
        self.total += x
        counts += 1
        return self.total * 2


class Decoder(nn.Module):
    """One layer of a language model, with grouped heads and a cache of keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(40, 32)
        self.norm = nn.RMSNorm(32)
        self.project = nn.Linear(32, 64, bias=False)
        self.gate = nn.Linear(32, 80, bias=False)
        self.cache = nn.Buffer(torch.zeros(2, 1, 1, 8, 16))

    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        x = self.embedding(tokens)
        query, key, value = (
            self.project(self.norm(x)).view(1, -1, 4, 16).transpose(1, 2).split([2, 1, 1], 1)
        )
        self.cache.index_copy_(3, positions, torch.stack([key, value]))
        visible = torch.arange(8, device=x.device) <= positions[:, None]
        keys, values = self.cache.expand(2, 1, 2, 8, 16)
        x = x + functional.scaled_dot_product_attention(query, keys, values, visible).transpose(
            1, 2
        ).flatten(2)
        gate, up = self.gate(self.norm(x)).chunk(2, -1)
        return functional.silu(gate) * up


@dataclass(frozen=True)
class Case:
    """A model on the CPU, and how to compile it.

    Attributes:
        on_host: The positions of the inputs that stay on the CPU.
    """

    module: nn.Module
    inputs: tuple[Tensor, ...]
    tolerance: float = 1e-4
    dynamic_shapes: Any = None
    configs: dict[str, Any] = field(default_factory=dict)
    on_host: tuple[int, ...] = ()

    def placed(self) -> tuple[Tensor, ...]:
        return tuple(
            x.clone() if i in self.on_host else x.cuda() for i, x in enumerate(self.inputs)
        )


def _products(x: Tensor, stack: Tensor, weight: Tensor, bias: Tensor) -> Any:
    linear = functional.linear(x, weight, bias)
    return (
        linear,
        x @ weight.T,
        stack @ stack.mT,
        torch.baddbmm(stack, stack, stack, beta=0.5, alpha=2),
    )


def _convolutions(
    line: Tensor, image: Tensor, volume: Tensor, w1: Tensor, w2: Tensor, w3: Tensor
) -> Any:
    return (
        functional.conv1d(line, w1, stride=2),
        functional.conv2d(image, w2, padding=1, groups=2),
        functional.conv_transpose2d(image, w2, stride=2, output_padding=1),
        functional.conv_transpose2d(image, w2, dilation=3, output_padding=2),
        functional.conv2d(image.double(), w2.double(), groups=2),
        functional.conv3d(volume, w3),
    )


def _attentions(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Any:
    def attend(backend: SDPBackend, *tensors: Tensor, **options: Any) -> Tensor:
        with sdpa_kernel(backend if query.is_cuda else SDPBackend.MATH):
            return functional.scaled_dot_product_attention(*tensors, **options)

    grouped = key[:, :1], value[:, :1]
    inside = [each.transpose(1, 2).contiguous().transpose(1, 2) for each in (query, key, value)]
    return (
        attend(SDPBackend.FLASH_ATTENTION, *inside, is_causal=True),
        attend(SDPBackend.FLASH_ATTENTION, query, *grouped, enable_gqa=True, scale=0.3),
        attend(SDPBackend.EFFICIENT_ATTENTION, query[:, :, :5], key, value, is_causal=True),
        attend(SDPBackend.EFFICIENT_ATTENTION, query, key, value[..., :8], attn_mask=mask),
        attend(SDPBackend.CUDNN_ATTENTION, *inside, attn_mask=mask),
    )


def _orders(x: Tensor) -> Any:
    # PyTorch compiles a scan of real numbers itself.
    sums = torch.view_as_real(torch.view_as_complex(x.view(3, -1, 2)).cumsum(1))
    return *x.sort(descending=True, stable=True), *x.T.topk(3, dim=0), sums


def _fallbacks(x: Tensor, places: Tensor, table: Tensor) -> Any:
    """Operators that PyTorch leaves to the runtime."""
    image = x.view(1, 1, 18, 16)
    rows = x.view(12, 24)
    return (
        (x > 1).nonzero(),
        x.masked_select(x > 1),
        torch.repeat_interleave(places),
        functional.embedding_bag(places.view(2, 3), table, mode="mean"),
        functional.adaptive_avg_pool2d(image, (1, 3)),
        *functional.adaptive_max_pool2d(image, (1, 3), return_indices=True),
        rows.scatter_reduce(0, places.view(2, 3), rows, "prod"),
        rows.index_put((rows[:, 0] > 0,), table[0, :1].expand(24) * 2, accumulate=True),
    )


def _across(x: Tensor, scale: Tensor) -> Any:
    return (x * (scale + 1).to(x.device)).sum(0).cpu(), x[: x.shape[0] - 1].T + 1


def _from_check(name: str) -> Callable[[], Case]:
    def make() -> Case:
        example = models.MODELS[name](True)
        return Case(example.module, example.inputs, example.tolerance)

    return make


def _mlp(**options: Any) -> Case:
    module = nn.Sequential(nn.Linear(6, 10), nn.Tanh(), nn.Linear(10, 9))
    return Case(module, (torch.randn(4, 6),), **options)


def _randn(*shapes: tuple[int, ...]) -> tuple[Tensor, ...]:
    return tuple(torch.randn(shape) for shape in shapes)


_CASES: dict[str, Callable[[], Case]] = {
    **{name: _from_check(name) for name in models.MODELS},
    # It has no kernel of its own, so the command can run it without an interpreter. A weight of
    # eight numbers or fewer would be compiled into one.
    "products": lambda: Case(Function(_products, *_randn((9, 5), (9,))), _randn((3, 5), (2, 4, 4))),
    "convolutions": lambda: Case(
        Function(_convolutions, *_randn((4, 3, 3), (4, 2, 3, 3), (2, 2, 2, 2, 2))),
        (
            torch.randn(2, 3, 9),
            torch.randn(1, 4, 6, 5).to(memory_format=torch.channels_last),
            torch.randn(1, 2, 3, 3, 3),
        ),
    ),
    "attentions": lambda: Case(
        Function(_attentions),
        tuple(x.half() for x in _randn(*[(2, 2, 16, 16)] * 3, (16, 16))),
        5e-3,
    ),
    "decoder": lambda: Case(Decoder(), (torch.tensor([[3, 39, 0]]), torch.arange(3))),
    "orders": lambda: Case(Function(_orders), _randn((3, 700))),
    "fallbacks": lambda: Case(
        Function(_fallbacks, torch.randn(7, 5)),
        (torch.randn(288), torch.tensor([1, 4, 4, 0, 6, 1])),
    ),
    "own_graphs": lambda: _mlp(configs={"aot_inductor.cudagraphs": True}),
    "across": lambda: Case(Function(_across), _randn((3, 4), (4,)), on_host=(1,)),
    "accumulator": lambda: Case(Accumulator(), _randn((4, 8), (3,))),
    "dynamic": lambda: _mlp(dynamic_shapes=({0: torch.export.Dim("batch", max=64)},)),
    "sixteen_bytes": lambda: Case(Function(torch.mul, torch.randn(2, 2)), _randn((2, 2))),
    "embedded": lambda: _mlp(
        configs={"aot_inductor.embed_kernel_binary": True, "aot_inductor.force_mmap_weights": True}
    ),
    "weightless": lambda: _mlp(configs={"aot_inductor.package_constants_in_so": False}),
    "folded": lambda: Case(
        Function(lambda x, weight: x @ (weight * 2).exp(), torch.randn(6, 6) / 4),
        _randn((4, 6)),
        configs={
            "aot_inductor.use_runtime_constant_folding": True,
            "aot_inductor.weight_use_caching_allocator": True,
        },
    ),
    "unsupported": lambda: Case(
        Function(lambda x: (x.median(), torch.linalg.inv(x))), _randn((3, 3))
    ),
}


def case(name: str) -> Case:
    """The same on every call."""
    torch.manual_seed(0)
    made = _CASES[name]()
    made.module.eval().requires_grad_(False)
    return made


def package(name: str) -> Path:
    sources = "".join(map(inspect.getsource, (sys.modules[__name__], models)))
    return FOLDER / hashlib.sha256(sources.encode()).hexdigest()[:12] / f"{name}.pt2"


def _build_stable_ops() -> None:
    """For the double, as the example plugin is."""
    source = ROOT / "tests/cuda/gpu_check/softcap_stable.cu"
    as_host = ["-xc++", "-DUSE_CUDA", f"-include{ROOT}/tests/cuda/double/language.h"]
    includes = [f"-I{ROOT}", f"-I{os.environ['CUDA_HOME']}/include", *build.torch_flags()]
    flags = ["-std=c++20", "-shared", "-fPIC", *includes, "-ltorch_cpu", "-ltorch_cuda"]
    subprocess.run([os.environ["CXX"], *as_host, source, *flags, "-o", STABLE_OPS], check=True)


def _compile(name: str) -> None:
    made = case(name)
    with torch.no_grad():
        program = torch.export.export(
            made.module.cuda(), made.placed(), dynamic_shapes=made.dynamic_shapes
        )
        draft = package(name).with_suffix(".draft.pt2")
        torch._inductor.aoti_compile_and_package(
            program, package_path=str(draft), inductor_configs=_CONFIGS | made.configs
        )
    draft.replace(package(name))


def main() -> None:
    del os.environ["LD_PRELOAD"]  # The compilers have no use for the double.
    _build_stable_ops()
    models.load_softcap(STABLE_OPS)
    for name in _CASES:
        if not package(name).exists():
            print(f"cuda-test: compiling {name}", file=sys.stderr)
            package(name).parent.mkdir(parents=True, exist_ok=True)
            _compile(name)


if __name__ == "__main__":
    main()
