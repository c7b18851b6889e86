"""The sizes that an exported program is right for, from PyTorch's own record of them."""

import ast
import math
import types
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Shapes = Sequence[Sequence[int]]

_MOST_TRIED = 80

_OPERATORS = {
    ast.Add: "({} + {})",
    ast.Sub: "({} - {})",
    ast.Mult: "({} * {})",
    ast.Div: "(static_cast<double>({}) / {})",
    ast.FloorDiv: "div_floor_integer({}, {})",
    ast.Mod: "({0} - {1} * div_floor_integer({0}, {1}))",
    ast.Pow: "pow({}, {})",
    ast.Eq: "({} == {})",
    ast.NotEq: "({} != {})",
    ast.Lt: "({} < {})",
    ast.LtE: "({} <= {})",
    ast.Gt: "({} > {})",
    ast.GtE: "({} >= {})",
    ast.And: "({} && {})",
    ast.Or: "({} || {})",
    ast.Not: "(!{})",
    ast.USub: "(-{})",
}
# By the last part of each name: how C++ writes it, and what Python calls.
_FUNCTIONS: dict[str, tuple[str, Any]] = {
    "abs": ("abs", abs),
    "ceil": ("ceil", math.ceil),
    "float": ("double", float),
    "floor": ("floor", math.floor),
    "int": ("int64_t", int),
    "max": ("max", max),
    "min": ("min", min),
    "round": ("nearbyint", round),
    "sqrt": ("sqrt", math.sqrt),
    "trunc": ("trunc", math.trunc),
}


class UnknownGuardError(ValueError):
    """A condition on sizes uses something that the runtime cannot evaluate."""


@dataclass(frozen=True)
class Guard:
    """A condition in Python, in which `sizes[1][0]` is dimension 0 of input 1."""

    source: str

    def holds(self, shapes: Shapes) -> bool:
        names = {name: function for name, (_, function) in _FUNCTIONS.items()}
        try:
            return bool(eval(self.source, {"__builtins__": {}, "sizes": shapes, **names}))
        except (ArithmeticError, ValueError):
            return False

    def in_cpp(self) -> str:
        return _in_cpp(ast.parse(self.source, mode="eval").body)


def _in_cpp(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=bool() | int() | float() as value):
            return repr(value).lower()
        case ast.Subscript(value=ast.Subscript(value=ast.Name(id="sizes"))):
            return ast.unparse(node)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
            type(op) in _OPERATORS
        ):
            return _OPERATORS[type(op)].format(_in_cpp(left), _in_cpp(right))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)].format(_in_cpp(operand))
        case ast.BoolOp(word, values):
            return _folded(_OPERATORS[type(word)], values)
        case ast.IfExp(test, yes, no):
            return f"({_in_cpp(test)} ? {_in_cpp(yes)} : {_in_cpp(no)})"
        case ast.Call(ast.Name(id="min" | "max" as name), values):
            return _folded(name + "({}, {})", values)
        case ast.Call(ast.Name(id=name), [value]) if name in _FUNCTIONS:
            return f"{_FUNCTIONS[name][0]}({_in_cpp(value)})"
    raise UnknownGuardError(ast.unparse(node))


def _folded(form: str, values: Sequence[ast.expr]) -> str:
    first = _in_cpp(values[0])
    return form.format(first, _folded(form, values[1:])) if values[1:] else first


class _Normalizer(ast.NodeTransformer):
    """Rewrites PyTorch's ways to name a size or a function into a Guard's."""

    def __init__(self, symbols: Mapping[str, str], arguments: Mapping[str, Any]) -> None:
        self._symbols = symbols
        self._arguments = arguments

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.parse(self._symbols[node.id], mode="eval").body

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func).rpartition(".")[2].lstrip("_").removeprefix("sym_")
        return ast.Call(ast.Name(name), [self.visit(each) for each in node.args], [])

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(tensor, "size")):  # L['x'].size()[0]
                index = int(self._follow(tensor))
                return ast.parse(f"sizes[{index}][{ast.unparse(node.slice)}]", mode="eval").body
        raise KeyError(ast.unparse(node))

    def _follow(self, node: ast.expr) -> Any:
        match node:
            case ast.Subscript(parent, ast.Constant(key)):
                return self._follow(parent)[key]
            case ast.Attribute(parent, name):
                return getattr(self._follow(parent), name)
        return self._arguments


@dataclass
class Symbol:
    """A size that can vary by itself.

    Attributes:
        source: How a Guard gets it from the inputs' sizes.
        name: The user's, or else as "x.shape[0]".
        declared: The range that the user gave it. None if that was left to PyTorch.
        least: What the compiled model allows, as `most` is.
    """

    source: str
    name: str
    example: int
    declared: tuple[int, float] | None
    least: int = 0
    most: float = math.inf


class Sizes:
    """Reads the program's conditions as they stand. Compiling it may add some, so read them again.

    Attributes:
        dims: For each input, its sizes as SymPy expressions.
    """

    def __init__(self, program: Any, inputs: Sequence[Any], names: Sequence[str]) -> None:
        import sympy

        self._program = program
        self._names = names
        fakes = [getattr(each, "shape", ()) for each in inputs]
        nodes = [size.node for shape in fakes for size in shape if not isinstance(size, int)]
        self._env: Any = nodes[0].shape_env if nodes else None
        self._fakes = fakes
        self._declared = dict(program.range_constraints)
        self._sympify = sympy.sympify
        self.dims: list[list[Any]] = []
        self.symbols: dict[Any, Symbol] = {}
        self.guards: list[Guard] = []

    def read(self, arguments: Mapping[str, Any], examples: Shapes) -> "Sizes":
        """`arguments` are the module's by name, with each input's number in its place."""
        self.dims = [
            [self._sympify(x) if isinstance(x, int) else x.node.expr for x in shape]
            for shape in self._fakes
        ]
        self.symbols, self.guards = {}, []
        if self._env is None:
            return self
        places = [(i, d, size) for i, dims in enumerate(self.dims) for d, size in enumerate(dims)]
        for i, d, size in sorted(places, key=lambda place: not place[2].is_Symbol):
            self._bind(i, d, size, examples[i][d])
        conditions = [
            f"sizes_{i}_{d} == {self._printed(size)}" for i, d, size in places if size.free_symbols
        ]
        conditions += [self._printed(guard.expr) for guard in self._env.guards]
        # A program that was loaded from a file has its conditions in this form alone.
        conditions += getattr(self._program, "_guards_code", [])
        known = {str(symbol): each.source for symbol, each in self.symbols.items()}
        known |= {f"sizes_{i}_{d}": f"sizes[{i}][{d}]" for i, d, _ in places}
        self.guards = list(dict.fromkeys(_guards(conditions, _Normalizer(known, arguments))))
        self._lower_implied_minimums()
        return self

    def _lower_implied_minimums(self) -> None:
        """From `mask >= past + new`, PyTorch concludes that the mask has 4 elements or more."""
        lows = {symbol: max(each.least, 2) for symbol, each in self.symbols.items()}
        for symbol, each in self.symbols.items():
            floor = each.declared[0] if each.declared else 0
            if each.least <= max(floor, 2):
                continue
            relations = [
                x for x in self.guards if symbol in self.symbols_of(x) and self.symbols_of(x)[1:]
            ]
            at, below = (self.shapes_at(lows | {symbol: each.least - n}) for n in (0, 1))
            if any(guard.holds(at) and not guard.holds(below) for guard in relations):
                each.least = floor

    def symbols_of(self, guard: Guard) -> list[Any]:
        return [symbol for symbol, each in self.symbols.items() if each.source in guard.source]

    def mended(self, values: Mapping[Any, int]) -> dict[Any, int] | None:
        """`values` with one more symbol changed, so that it meets a condition that relates them."""
        broken = next((x for x in self.guards if not x.holds(self.shapes_at(values))), None)
        related = self.symbols_of(broken) if broken else []
        for symbol in reversed(related) if len(related) > 1 else ():
            if list(values) == [symbol]:
                continue
            for value in range(min(2 * self.symbols[symbol].example, _MOST_TRIED)):
                changed = {**values, symbol: value}
                shapes = self.shapes_at(changed)
                if broken and broken.holds(shapes) and not self.objection(shapes):
                    return changed
        return None

    def _bind(self, input: int, dim: int, size: Any, example: int) -> None:
        """Defines the symbol of a size `scale * symbol + offset`, unless it has been."""
        offset, term = size.as_coeff_Add()
        scale, symbol = term.as_coeff_Mul()
        if not symbol.is_Symbol or symbol in self.symbols or not scale.is_Integer:
            return
        source, name = f"sizes[{input}][{dim}]", f"{self._names[input]}.shape[{dim}]"
        if size != symbol:
            source, name = (f"(({each} - {offset}) // {scale})" for each in (source, name))
        sources = self._env.var_to_sources.get(symbol, [])
        given = [self._env.source_name_to_debug_name.get(_name_of(each)) for each in sources]
        given_name = next((each for each in given if each and each.isidentifier()), None)
        allowed = self._env.var_to_range[symbol]
        declared = self._declared.get(symbol, allowed)
        is_declared = given_name is not None or (declared.lower < 2 and not sources)
        # PyTorch traces as if every size were 2 or more, and records that as the least.
        floor = int(declared.lower) if is_declared else 0
        self.symbols[symbol] = Symbol(
            source,
            given_name or name,
            int((example - offset) // scale),
            (int(declared.lower), _bound(declared.upper)) if is_declared else None,
            least=max(floor, int(allowed.lower)) if allowed.lower > 2 else floor,
            most=_bound(allowed.upper),
        )

    def _printed(self, expression: Any) -> str:
        from torch.utils._sympy.printers import PythonPrinter

        return str(PythonPrinter().doprint(self._env.replace(expression)))

    def shapes_at(self, values: Mapping[Any, int]) -> list[list[int]]:
        """The inputs' sizes where these symbols change, and the others are as in the example."""
        every = {symbol: each.example for symbol, each in self.symbols.items()} | dict(values)
        numbers = {symbol: self._sympify(value) for symbol, value in every.items()}
        sizes = {
            size: int(size.xreplace(numbers)) for size in {x for row in self.dims for x in row}
        }
        return [[sizes[size] for size in dims] for dims in self.dims]

    def objection(self, shapes: Shapes) -> str | None:
        """The first condition that these sizes break, in the user's words."""
        for each in self.symbols.values():
            for bound in (f">= {each.least}", f"<= {each.most}".replace("inf", "1e999")):
                if not Guard(f"{each.source} {bound}").holds(shapes):
                    return f"{each.name} {bound}"
        return next((self.text(each) for each in self.guards if not each.holds(shapes)), None)

    def involves_undeclared(self, shapes: Shapes) -> bool:
        """Whether these sizes break a condition on one whose range was left to PyTorch."""
        broken = [each for each in self.guards if not each.holds(shapes)]
        return any(not self.symbols[x].declared for each in broken for x in self.symbols_of(each))

    def exclude(self, values: Mapping[Any, int]) -> None:
        """Refuses the calls in which these symbols all have these values."""
        (first, value), *others = values.items()
        if not others and value == self.symbols[first].least:
            self.symbols[first].least += 1
        else:
            parts = [f"{self.symbols[symbol].source} != {n}" for symbol, n in values.items()]
            self.guards.append(Guard(" or ".join(parts)))

    def text(self, guard: Guard) -> str:
        text = guard.source
        for each in self.symbols.values():
            text = text.replace(each.source, each.name)
        for index, name in enumerate(self._names):
            text = text.replace(f"sizes[{index}]", f"{name}.shape")
        return text

    def describe(self, size: Any) -> dict[str, Any]:
        """One dimension, for the contract."""
        import sympy

        least: float = 0
        most = math.inf
        offset, term = size.as_coeff_Add()
        scale, symbol = term.as_coeff_Mul()
        if symbol in self.symbols and scale > 0:
            each = self.symbols[symbol]
            least, most = (int(scale) * x + int(offset) for x in (each.least, each.most))
        elif size.is_Integer:
            least = most = int(size)
        named = {symbol: sympy.Symbol(each.name) for symbol, each in self.symbols.items()}
        return {
            "name": str(size.xreplace(named)) if size.free_symbols else "",
            "min": max(least, 0),
            "max": most if most < 2**63 else None,
        }


def _guards(conditions: Iterable[str], normalizer: _Normalizer) -> Iterable[Guard]:
    for condition in conditions:
        try:
            node = normalizer.visit(ast.parse(condition, mode="eval").body)
        except (LookupError, AttributeError, TypeError):
            continue  # It is about strides, which the runtime chooses, or about a tensor's values.
        match node:
            case ast.Constant(True):
                continue
            case ast.Compare(left, [ast.Eq()], [right]) if ast.dump(left) == ast.dump(right):
                continue
        guard = Guard(ast.unparse(node))
        guard.in_cpp()  # Only what passes this is ever evaluated.
        yield guard


def _name_of(source: Any) -> str:
    return str(source.name() if isinstance(source.name, types.MethodType) else source.name)


def _bound(upper: Any) -> float:
    return int(upper) if upper.is_Integer and upper < 2**63 - 2 else math.inf
