"""HTML: a page that stands alone, and a fragment for notebooks. Neither has a script."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from html import escape
from pathlib import Path
from typing import Literal

from slopewise.document.inline import Cell, Text
from slopewise.document.nodes import (
    Bullets,
    Document,
    Figure,
    Grid,
    GridColumn,
    Heading,
    Node,
    Paragraph,
    UnitSwitch,
    Verbatim,
)
from slopewise.document.text import plain, series
from slopewise.render import apa, layout, paper

_PAGE = """<!DOCTYPE html>
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{styles}</style>
</head>
<body>
<main class="slopewise">
{body}
</main>
</body>
</html>
"""
_SWITCH = """<div class="sw-units" role="radiogroup" aria-label="Units">
<label><input type="radio" name="units" id="sw-original"{original}>Original units</label>
<label><input type="radio" name="units" id="sw-standard"{standard}>Standard units</label>
</div>"""
_TAGS = {"italic": "i", "code": "code"}
_LONG_TEXT = 20
_MOST_HEADED_ROWS = 500
# A browser may fall back even on a typewriter font, in which no character is narrow.
_FONT = replace(
    paper.ANY_FONT, others={c: max(ems, 0.5) for c, ems in paper.ANY_FONT.others.items()}, gap=0.8
)


def page(document: Document, standardized: bool = False) -> str:
    """A complete page, which needs no other file and no network. It opens in either unit."""
    writer = _Writer(apa.Numbering(), top_heading=2)
    body = [f"<h1>{_inline(document.title)}</h1>"] if document.title else []
    if any(isinstance(node, UnitSwitch) for node in document.nodes):
        original, standard = ("", " checked") if standardized else (" checked", "")
        body.append(_SWITCH.format(original=original, standard=standard))
    return _PAGE.format(
        title=escape(plain(document.title or "Results")),
        styles=_styles("content") + _styles("page"),
        body="\n".join([*body, writer.nodes(document.nodes)]),
    )


def fragment(document: Document) -> str:
    """HTML to set in another page, whose font and colours it takes. Nothing is numbered."""
    title = f"<h3>{_inline(document.title)}</h3>\n" if document.title else ""
    body = _Writer(None, top_heading=4).nodes(document.nodes)
    # These classes keep MathJax from reading users' dollar signs as mathematics.
    classes = "slopewise tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">\n<style>\n{_styles("content")}</style>\n{title}{body}\n</div>'


def unstyled(document: Document) -> str:
    """For a page that brings its own styles. A table of a screen's length is headed for people."""

    def headed(node: Node) -> Node:
        whole = node.whole if isinstance(node, Grid) else None
        if isinstance(node, Grid) and whole and whole.headed and whole.rows <= _MOST_HEADED_ROWS:
            return replace(whole.headed(), title=node.title)
        return node

    body = _Writer(None, top_heading=2).nodes(map(headed, document.nodes))
    return f'<div class="slopewise">\n{body}\n</div>'


@cache
def _styles(name: str) -> str:
    return (Path(__file__).with_name("templates") / f"{name}.css").read_text(encoding="utf-8")


class _Writer:
    def __init__(self, numbering: apa.Numbering | None, top_heading: int) -> None:
        self._numbering, self._top_heading = numbering, top_heading

    def nodes(self, nodes: Iterable[Node]) -> str:
        return "\n".join(map(self._node, nodes))

    def _node(self, node: Node) -> str:
        match node:
            case Heading(text, level):
                tag = f"h{min(6, self._top_heading + level - 1)}"
                return f"<{tag}>{_inline(text)}</{tag}>"
            case Paragraph(text, "caution"):
                return f'<p class="sw-caution"><b>{layout.CAUTION}</b>{_inline(text)}</p>'
            case Paragraph(text, "note"):
                return f'<p class="sw-note">{_inline(text)}</p>'
            case Paragraph(text):
                return f"<p>{_inline(text)}</p>"
            case Bullets(items):
                return "<ul>" + "".join(f"<li>{_inline(item)}</li>" for item in items) + "</ul>"
            case Verbatim(lines):
                return "<pre>" + "\n".join(escape(plain(line)) for line in lines) + "</pre>"
            case UnitSwitch(original, standard):
                first, for_first = self._side(original, "original")
                second, for_second = self._side(standard, "standard")
                return (
                    f'<div class="sw-original">\n{first}\n{for_second}</div>\n'
                    f'<div class="sw-standard">\n{for_first}{second}\n</div>'
                )
            case Grid():
                return self._captioned("Table", node.title, _table(node), node.notes)
            case Figure():
                return self._captioned("Figure", node.caption, _image(node), [node.note])

    def _side(self, nodes: Iterable[Node], units: str) -> tuple[str, str]:
        """One side of a switch, and what explains the gap in the numbers while it is hidden."""
        if self._numbering is None:
            return self.nodes(nodes), ""
        before, body = self._numbering.tables, self.nodes(nodes)
        hidden = [f"Table {i + 1}" for i in range(before, self._numbering.tables)]
        pointer = f"Switch to {units} units for {plain(series(hidden))}."
        return body, f'<p class="sw-note sw-pointer">{pointer}</p>\n' if hidden else ""

    def _captioned(
        self, kind: Literal["Table", "Figure"], title: str | None, body: str, notes: Sequence[Text]
    ) -> str:
        caption = ""
        if title:
            number = f"<b>{self._numbering.next(kind)}</b> " if self._numbering else ""
            caption = f"<figcaption>{number}<i>{_inline(title)}</i></figcaption>\n"
        foot = "".join(f'<p class="sw-note">{_inline(note)}</p>\n' for note in apa.notes(notes))
        return f"<figure>\n{caption}{body}\n{foot}</figure>"


def _inline(cell: Cell) -> str:
    return "".join(
        f"<{tag}>{escape(text)}</{tag}>" if (tag := _TAGS.get(style)) else escape(text)
        for text, style in layout.runs(cell)
    )


def _image(figure: Figure) -> str:
    from slopewise.render.figures import encoded

    data = b64encode(encoded(figure, "svg", dpi=160)).decode()
    return f'<img alt="{escape(plain(figure.alt))}" src="data:image/svg+xml;base64,{data}">'


def _table(grid: Grid) -> str:
    classes = dict.fromkeys(layout.continuations(grid), ' class="sw-under"')
    classes |= dict.fromkeys(grid.rules, ' class="sw-rule"')
    columns = [_cells(grid, column, first=i == 0) for i, column in enumerate(grid.columns)]
    rows = [
        f"<tr{classes.get(i, '')}>{''.join(cells)}</tr>\n"
        for i, cells in enumerate(zip(*columns, strict=True))
    ]
    name = escape(plain(grid.title or "Table"))
    return (
        f'<div class="sw-scroll" role="region" tabindex="0" aria-label="{name}">\n'
        f'<table style="--ems: {paper.least_ems(grid, _FONT):.1f}"'
        ' data-quarto-disable-processing="true">\n'
        f"{_head(grid)}<tbody>\n{''.join(rows)}</tbody>\n</table>\n</div>"
    )


def _head(grid: Grid) -> str:
    if not any(column.header or column.group for column in grid.columns):
        return ""
    above = ["<td></td>"] * len(grid.columns)
    spanners = layout.spanners(grid)
    for text, start, stop in spanners:
        cell = f'<th scope="colgroup" colspan="{stop - start}"><span>{escape(text)}</span></th>'
        above[start:stop] = [cell] + [""] * (stop - start - 1)
    headers = [
        f'<th scope="col" class="sw-{column.align}{_long(column.header)}">'
        f"{_inline(column.header)}</th>"
        for column in grid.columns
    ]
    rows = [above, headers] if spanners else [headers]
    return "<thead>\n" + "".join(f"<tr>{''.join(row)}</tr>\n" for row in rows) + "</thead>\n"


def _cells(grid: Grid, column: GridColumn, first: bool) -> list[str]:
    if column.align == "left":
        tag, scope = ("th", ' scope="row"') if first else ("td", "")
        return [
            f'<{tag}{scope} class="sw-left{_long(cell)}">{_inline(cell)}</{tag}>'
            for cell in column.cells
        ]
    return [
        f"<td{_attribute('data-before', before)}{_attribute('data-after', after)}>"
        f"{_inline(cell)}</td>"
        for cell, (before, after) in zip(column.cells, apa.padding(grid, column), strict=True)
    ]


def _long(cell: Cell) -> str:
    return " sw-long" * (len(plain(cell)) > _LONG_TEXT)


def _attribute(name: str, value: str) -> str:
    return f' {name}="{escape(value)}"' if value else ""
