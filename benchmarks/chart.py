"""Draws the speed-ups as an SVG bar chart."""

import itertools
import math
from collections.abc import Iterator
from xml.sax.saxutils import escape

from benchmarks.report import SpeedUp, floored

_WIDTH, _LEFT, _RIGHT, _ROW = 700, 220, 60, 20
_LARGEST_SHOWN = 6

# The chart has its own background, so it needs to know nothing of the page's.
_STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #fff } .grid { stroke: #d8dee4 } .level { stroke: #6e7781 }
.bar { fill: #4d9be6 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .grid { stroke: #30363d }
  .bar { fill: #2f74c0 }
}
"""


def _text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    style = f' style="font-weight: {weight}"' if weight != "normal" else ""
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def _line(kind: str, x: float, top: float, bottom: float) -> str:
    return f'<path class="{kind}" d="M{x:.1f} {top:.0f}V{bottom:.0f}"/>'


def _bar(y: float, width: float) -> str:
    return f'<rect class="bar" x="{_LEFT}" y="{y - 6:.0f}" width="{width:.1f}" height="12"/>'


class _Axis:
    """From 0 to a whole number. A longer bar is cut short, and keeps its label."""

    def __init__(self, speed_ups: list[SpeedUp]) -> None:
        largest = max(each.value for each in speed_ups)
        self.end = min(math.ceil(largest), _LARGEST_SHOWN)

    def x(self, value: float) -> float:
        return _LEFT + min(value / self.end, 1) * (_WIDTH - _LEFT - _RIGHT)


def _group(peer: str, speed_ups: list[SpeedUp], axis: _Axis, y: int) -> Iterator[str]:
    yield _text(12, y, f"Speed-up over {peer}", weight="600")
    top, bottom = y + _ROW / 2, y + _ROW * (len(speed_ups) + 0.5)
    for tick in range(axis.end + 1):
        yield _line("level" if tick == 1 else "grid", axis.x(tick), top, bottom)
        yield _text(axis.x(tick), bottom + _ROW / 2, f"{tick}x", "middle")
    for each in speed_ups:
        y += _ROW
        yield _text(_LEFT - 8, y, each.subject, "end")
        yield _bar(y, axis.x(each.value) - _LEFT)
        yield _text(axis.x(each.value) + 6, y, f"{floored(each.value)}x")


def svg(speed_ups: list[SpeedUp]) -> str:
    """Draws a group of bars for each peer. Needs at least one speed-up."""
    axis = _Axis(speed_ups)
    shapes: list[str] = []
    y = _ROW
    for peer, members in itertools.groupby(speed_ups, lambda each: each.peer):
        group = list(members)
        shapes += _group(peer, group, axis, y)
        y += _ROW * (len(group) + 2) + _ROW // 2
    size = f'width="{_WIDTH}" height="{y}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {_WIDTH} {y}">',
        "<title>Speed-ups of aoti</title>",
        f"<style>{_STYLE}</style>",
        f'<rect class="page" {size} rx="6"/>',
        *shapes,
        "</svg>",
    ]
    return "\n".join(lines) + "\n"
