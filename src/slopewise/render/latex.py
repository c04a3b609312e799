"""A LaTeX article with booktabs tables, which uses only packages that every TeX system has."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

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
    Verbatim,
)
from slopewise.document.text import plain
from slopewise.render import apa, layout, paper
from slopewise.render.attachments import Attachments
from slopewise.render.tex import escaped, stand_ins

_SECTIONS = ("section", "subsection", "subsubsection")
_SIZES = {11: r"\normalsize", 10: r"\small", 9: r"\footnotesize", 8: r"\scriptsize"}
_MOST_UNBROKEN_ROWS = 30


def as_latex(document: Document, attachments: Attachments) -> str:
    numbering = apa.Numbering()
    blocks = [rf"{{\LARGE\bfseries {_inline(document.title)}\par}}"] if document.title else []
    blocks += [_block(node, numbering, attachments) for node in layout.in_order(document.nodes)]
    body = "\n\n".join(blocks)
    preamble = (Path(__file__).with_name("templates") / "preamble.tex").read_text(encoding="utf-8")
    return preamble + stand_ins(body) + _environment("document", f"\n{body}\n") + "\n"


def _block(node: Node, numbering: apa.Numbering, attachments: Attachments) -> str:
    match node:
        case Heading(text, level):
            return f"\\{_SECTIONS[min(level, len(_SECTIONS)) - 1]}*{{{_inline(text)}}}"
        case Paragraph(text, "caution"):
            return rf"\textbf{{{layout.CAUTION}}}{_inline(text)}"
        case Paragraph(text, "note"):
            return rf"{{\small {_inline(text)}\par}}"
        case Paragraph(text):
            return _inline(text)
        case Bullets(items) if items:
            return _environment("itemize", "\n".join(rf"\item {_inline(item)}" for item in items))
        case Verbatim(lines):
            # A real verbatim environment would end at a user's own \end{verbatim}.
            code = "".join(f"\\mbox{{}}{_typed(plain(line))}\\par\n" for line in lines)
            return f"\\smallskip{{\\ttfamily\\footnotesize\\setlength{{\\parskip}}{{0pt}}\n{code}}}"
        case Grid():
            number = numbering.next("Table") if node.title else None
            return "\n\n".join(
                _table(part, number) for part in paper.parts(node, paper.LATIN_MODERN)
            )
        case Figure():
            return _figure(node, numbering.next("Figure"), attachments.add(node, "pdf"))
    return ""


def _inline(cell: Cell) -> str:
    return "".join(map(_styled, layout.runs(cell)))


def _styled(run: layout.Run) -> str:
    if run.style == "code":
        return rf"\texttt{{{_typed(run.text)}}}"
    return rf"\textit{{{escaped(run.text)}}}" if run.style == "italic" else escaped(run.text)


def _typed(code: str) -> str:
    """With every space kept and straight quotes, so that it can be copied from the page."""
    return escaped(code).replace(" ", "\\ ").replace("'", r"\textquotesingle{}")


def _environment(name: str, body: str, arguments: str = "") -> str:
    return f"\\begin{{{name}}}{arguments}\n{body}\n\\end{{{name}}}"


def _caption(number: str, title: str | None) -> str:
    return rf"\textbf{{{number}}}\par\smallskip\textit{{{_inline(title)}}}\par"


def _notes(notes: Sequence[Text]) -> list[str]:
    return [rf"\smallskip{{\footnotesize {_inline(note)}\par}}" for note in apa.notes(notes)]


def _unbroken(lines: list[str]) -> str:
    """A block that stays on one page, and in its place in the text."""
    box = _environment("minipage", "\n".join([r"\raggedright", *lines]), r"{\linewidth}")
    return f"\\medskip\\noindent{box}\\medskip"


def _figure(figure: Figure, number: str, file: str) -> str:
    size = r"width=0.9\linewidth,height=0.8\textheight"
    picture = rf"\medskip{{\centering\includegraphics[{size},keepaspectratio]{{{file}}}\par}}"
    return _unbroken([_caption(number, figure.caption), picture, *_notes([figure.note])])


def _table(part: paper.Part, number: str | None) -> str:
    grid = part.grid
    # Under half of the gap, which leaves room for TeX's wide minus sign.
    setup = _SIZES[part.font_size] + rf"\setlength{{\tabcolsep}}{{{paper.LATIN_MODERN.gap / 4}em}}"
    setup += r"\renewcommand{\arraystretch}{1.15}"
    aligns = [r"\raggedright" if c.align == "left" else r"\centering" for c in grid.columns]
    columns = "".join(
        rf"  >{{{align}\arraybackslash}}p{{{_length(width)}}}" + "\n"
        for align, width in zip(aligns, part.widths, strict=True)
    )
    caption = [_caption(number + " (continued)" * part.continued, grid.title)] if number else []
    head, rows = _head(part, aligns), _rows(grid)
    if _lines(part) <= _MOST_UNBROKEN_ROWS:
        table = _environment(
            "tabular", "\n".join([*head, *rows, r"\bottomrule"]), f"{{\n{columns}}}"
        )
        return _unbroken([*caption, f"\\medskip{{{setup}\n{table}\\par}}", *_notes(grid.notes)])
    # Inside the table, the caption cannot be left behind at the foot of a page.
    across = rf"\multicolumn{{{len(aligns)}}}{{@{{}}p{{\linewidth}}@{{}}}}"
    first = [rf"{across}{{\normalsize\raggedright {text}}} \\" for text in caption]
    frame = [*first, *head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"]
    table = _environment("longtable", "\n".join([*frame, *rows]), f"{{\n{columns}}}")
    after = r"\setlength{\LTpost}{0pt}"
    return "\n".join([f"{{{setup}{after}\n{table}}}", *_notes(grid.notes)])


def _lines(part: paper.Part) -> float:
    """About how many lines deep the table's body is."""
    depths = (
        [1 + paper.TIMES.ems(plain(cell)) * part.font_size // width for cell in column.cells]
        for column, width in zip(part.grid.columns, part.widths, strict=True)
    )
    return float(sum(max(row) for row in zip(*depths, strict=True)))


def _length(width: float) -> str:
    return rf"\dimexpr{width / paper.TEXT_WIDTH - 0.00005:.4f}\linewidth-2\tabcolsep"


def _head(part: paper.Part, aligns: list[str]) -> list[str]:
    def cell(text: str, start: int, stop: int, align: str) -> str:
        column = rf">{{{align}\arraybackslash}}b{{{_length(sum(part.widths[start:stop]))}}}"
        return rf"\multicolumn{{{stop - start}}}{{{column}}}{{{text}}}"

    lines, columns = [r"\toprule"], part.grid.columns
    if spanners := layout.spanners(part.grid):
        above = [""] * len(columns)
        for text, start, stop in reversed(spanners):
            above[start:stop] = [cell(escaped(text), start, stop, r"\centering")]
        lines.append(_row(above))
        lines.append(
            "".join(rf"\cmidrule(lr){{{start + 1}-{stop}}}" for _, start, stop in spanners)
        )
    if any(column.header for column in columns):
        # Only a header that may wrap needs a cell of its own kind, to stand on the rule.
        headers = [
            cell(text, i, i + 1, aligns[i]) if " " in text else text
            for i, text in enumerate(_inline(column.header) for column in columns)
        ]
        lines += [_row(headers), r"\midrule"]
    return lines


def _rows(grid: Grid) -> list[str]:
    ruled, under = set(grid.rules), layout.continuations(grid)
    rows = zip(*(_cells(grid, column) for column in grid.columns), strict=True)
    # No page breaks after a starred row.
    ends = {**dict.fromkeys(under, "[0.3em]"), **dict.fromkeys((i - 1 for i in under), "*")}
    return [
        "\\midrule\n" * (i in ruled) + _row(cells) + ends.get(i, "") for i, cells in enumerate(rows)
    ]


def _row(cells: Sequence[str]) -> str:
    # The line break of the row above would take a star for its own.
    return "{}" * cells[0].startswith("*") + " & ".join(cells) + r" \\"


def _cells(grid: Grid, column: GridColumn) -> list[str]:
    return [
        _phantom(before) + _inline(cell) + _phantom(after)
        for cell, (before, after) in zip(column.cells, apa.padding(grid, column), strict=True)
    ]


def _phantom(text: str) -> str:
    return rf"\leavevmode\hphantom{{{escaped(text)}}}" if text else ""
