"""Draws the summed layers of a comparison as an SVG bar chart.

Usage: python3 bench/compare/chart.py RESULTS.json CHART.svg
"""

import json
import sys
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

_TITLES = {"mobilenetv2": "MobileNetV2", "resnet18": "ResNet-18", "large": "5x5 to 11x11 kernels"}
_LABEL_WIDTH, _BAR_WIDTH, _PANEL_WIDTH = 70, 190, 390
_LINE, _MARGIN = 20, 16
_FONT = 'font-family="sans-serif" font-size="12" fill="#1f2328"'


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y + 14}" {style}>{escape(words)}</text>'


def _panel(summary: dict[str, Any], x: int, y: int) -> list[str]:
    seconds, threads = summary["seconds"], summary["threads"]
    title = f"{_TITLES[summary['layers']]}, {summary['dtype']}, {threads} thread"
    shapes = [_text(x, y, title + "s" * (threads > 1), 'font-weight="bold"')]
    left = x + _LABEL_WIDTH
    for line, (name, value) in enumerate(seconds.items(), 1):
        top, length = y + line * _LINE, round(_BAR_WIDTH * value / max(seconds.values()))
        color = "#1a66c2" if name == "Convlet" else "#b4bac2"
        note = f"{value * 1e3:.2f} ms" + (", inexact" if name in summary["inexact"] else "")
        shapes += [
            _text(x, top, name),
            f'<rect x="{left}" y="{top + 2}" width="{length}" height="15" fill="{color}"/>',
            _text(left + length + 5, top, note),
        ]
    return shapes


def draw(results: dict[str, Any]) -> str:
    """A row of panels for each set of layers and type, and a column for each number of threads."""
    summaries = [each for each in results["summaries"] if each.get("layers") in _TITLES]
    if not summaries:
        raise SystemExit("These results have no whole network from the layers suite.")
    rows = list(dict.fromkeys((each["layers"], each["dtype"]) for each in summaries))
    columns = sorted({each["threads"] for each in summaries})
    panel_height = (max(len(each["seconds"]) for each in summaries) + 2) * _LINE
    shapes = [
        _text(_MARGIN, _MARGIN, "Summed layers; shorter is faster", 'font-weight="bold"'),
        _text(_MARGIN, _MARGIN + _LINE, results["machine"]),
    ]
    top = _MARGIN + 3 * _LINE
    for each in summaries:
        x = _MARGIN + columns.index(each["threads"]) * _PANEL_WIDTH
        shapes += _panel(each, x, top + rows.index((each["layers"], each["dtype"])) * panel_height)
    width, height = _MARGIN + len(columns) * _PANEL_WIDTH, top + len(rows) * panel_height
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {_FONT}>',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    Path(sys.argv[2]).write_text(draw(json.loads(Path(sys.argv[1]).read_text())))
