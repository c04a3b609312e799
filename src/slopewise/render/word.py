"""A Word document in APA style, with tables that can be edited."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.table import Table, _Cell, _Row
from docx.text.paragraph import Paragraph as WordParagraph

from slopewise.document.inline import Cell, Text
from slopewise.document.nodes import (
    Bullets,
    Document,
    Figure,
    Grid,
    Heading,
    Node,
    Paragraph,
    Verbatim,
)
from slopewise.document.text import plain
from slopewise.render import apa, layout, paper

_SERIF, _TYPED = "Times New Roman", "Courier New"
# A style's font size, and the points before and after its paragraphs.
_STYLES = {
    "Normal": (12, 0, 8),
    "Title": (16, 0, 12),
    "Heading 1": (12, 18, 8),
    "Heading 2": (12, 14, 6),
    "Heading 3": (12, 12, 6),
    "Caption": (12, 14, 4),
    "Caption Title": (12, 0, 6),
    **{f"Table Text {size}": (size, 2, 2) for size in paper.FONT_SIZES},
    "Note": (10, 4, 4),
    "Code": (9, 0, 8),
}
_MOST_UNBROKEN_ROWS = 25


def as_word(document: Document) -> bytes:
    file, numbering = _blank(document), apa.Numbering()
    if document.title:
        file.add_paragraph(plain(document.title), "Title")
    for node in layout.in_order(document.nodes):
        _add(file, node, numbering)
    data = BytesIO()
    file.save(data)
    return data.getvalue()


def _blank(document: Document) -> WordFile:
    file = docx.Document()
    about = file.core_properties
    about.title, about.author, about.comments = plain(document.title)[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Inches(1)
    number = page.header.paragraphs[0]
    number.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _child(number._p, "fldSimple", instr="PAGE")
    for name, sizes in _STYLES.items():
        _define(file, name, *sizes)
    return file


def _define(file: WordFile, name: str, size: int, before: int, after: int) -> None:
    styles: Any = file.styles
    style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    # The theme's fonts, colours and borders would win over what is set below.
    for themed in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
        themed.getparent().remove(themed)
    font, spacing = style.font, style.paragraph_format
    font.name, font.size = _TYPED if name == "Code" else _SERIF, Pt(size)
    font.color.rgb = RGBColor(0, 0, 0)
    font.bold = name in ("Title", "Caption") or name.startswith("Heading")
    font.italic = name in ("Caption Title", "Heading 3")
    spacing.space_before, spacing.space_after = Pt(before), Pt(after)
    spacing.line_spacing = 1.15 if name == "Normal" else 1
    spacing.keep_with_next = font.bold or font.italic
    spacing.keep_together = name in ("Note", "Code")
    if name in ("Title", "Heading 1"):
        spacing.alignment = WD_ALIGN_PARAGRAPH.CENTER


def _add(file: WordFile, node: Node, numbering: apa.Numbering) -> None:
    match node:
        case Heading(text, level):
            file.add_heading(plain(text), min(level, 3))
        case Paragraph(text, role):
            paragraph = file.add_paragraph(style="Note" if role == "note" else None)
            if role == "caution":
                paragraph.add_run(layout.CAUTION).bold = True
            _write(paragraph, text)
            _clear_of_table(paragraph)
        case Bullets(items):
            for item in items:
                _clear_of_table(_write(file.add_paragraph(style="List Bullet"), item))
        case Verbatim(lines):
            _clear_of_table(file.add_paragraph("\n".join(map(plain, lines)), "Code"))
        case Grid():
            number = numbering.next("Table") if node.title else None
            for part in paper.parts(node, paper.ANY_FONT):
                if number:
                    _caption(file, number + " (continued)" * part.continued, node.title)
                else:
                    # Word would merge a table with one straight above it.
                    file.add_paragraph(style="Table Text 8")
                _table(file, part)
                _notes(file, part.grid.notes)
        case Figure():
            _caption(file, numbering.next("Figure"), node.caption)
            _picture(file, node)
            _notes(file, [node.note])


def _write(paragraph: WordParagraph, cell: Cell) -> WordParagraph:
    for text, style in layout.runs(cell):
        font = paragraph.add_run(text).font
        if style == "italic":
            font.italic = True
        if style == "code":
            font.name, font.size = _TYPED, Pt(10)
    return paragraph


def _clear_of_table(paragraph: WordParagraph) -> None:
    """Word has no space after a table, so the paragraph that follows one must bring its own."""
    if paragraph._p.xpath("preceding-sibling::*[1][self::w:tbl]"):
        paragraph.paragraph_format.space_before = Pt(12)


def _caption(file: WordFile, number: str, title: str | None) -> None:
    file.add_paragraph(number, "Caption")
    file.add_paragraph(plain(title), "Caption Title")


def _notes(file: WordFile, notes: Sequence[Text]) -> None:
    paragraphs = [_write(file.add_paragraph(style="Note"), note) for note in apa.notes(notes)]
    if paragraphs:
        paragraphs[-1].paragraph_format.space_after = Pt(14)


def _picture(file: WordFile, figure: Figure) -> None:
    from slopewise.render.figures import encoded

    paragraph = file.add_paragraph()
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph.paragraph_format.keep_with_next = bool(figure.note)
    picture = paragraph.add_run().add_picture(BytesIO(encoded(figure, "png")))
    width, height = picture.width.pt, picture.height.pt
    scale = min(1, paper.TEXT_WIDTH / width, 0.8 * paper.TEXT_HEIGHT / height)
    picture.width, picture.height = Pt(width * scale), Pt(height * scale)
    picture._inline.docPr.set("descr", plain(figure.alt))


def _table(file: WordFile, part: paper.Part) -> None:
    grid, size = part.grid, part.font_size
    table = file.add_table(0, len(grid.columns))
    table.autofit = False
    for column, width in zip(table.columns, part.widths, strict=True):
        column.width = Pt(width)
    margins = OxmlElement("w:tblCellMar")
    table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    for side in ("left", "right"):
        _child(margins, side, w=round(10 * paper.ANY_FONT.gap * size), type="dxa")
    # Looking a style up by its name for every cell would take most of the time.
    style_id = file.styles[f"Table Text {size}"].style_id
    head = _head(table, part, style_id)
    depth, ruled = len(grid.columns[0].cells), set(grid.rules)
    under, foot = layout.continuations(grid), layout.foot(grid)
    paddings = [apa.padding(grid, column) for column in grid.columns]
    for i in range(depth):
        last = i == depth - 1
        rules = ["top"] * (i in ruled or not (i or head)) + ["bottom"] * last
        joined = depth <= _MOST_UNBROKEN_ROWS or i + 1 in under or i >= foot
        kept = bool(grid.notes) if last else joined
        for cell, column, padding in zip(_row(table).cells, grid.columns, paddings, strict=True):
            _rule(cell, rules)
            spacing = _fill(cell, column.cells[i], column.align, style_id).paragraph_format
            spacing.keep_with_next = kept
            if i in under:
                spacing.space_before = Pt(0)
            if i + 1 in under:
                spacing.space_after = Pt(0)
            # A decimal tab would align on commas where Word's language writes them for points.
            before, after = (paper.TIMES.ems(text) * size for text in padding[i])
            if before != after:
                spacing.left_indent = Pt(max(0, before - after))
                spacing.right_indent = Pt(max(0, after - before))


def _head(table: Table, part: paper.Part, style_id: str) -> bool:
    """Add the rows that repeat on every page, and say whether there are any."""

    def fill(cell: _Cell, text: Cell, align: str, rules: list[str]) -> WordParagraph:
        _rule(cell, rules)
        cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
        paragraph = _fill(cell, text, align, style_id)
        paragraph.paragraph_format.keep_with_next = True
        return paragraph

    columns, spanners = part.grid.columns, layout.spanners(part.grid)
    if spanners:
        cells = _row(table, header=True).cells
        for text, start, stop in spanners:
            # A rule under the paragraph, not the cell, leaves a gap between two spanners.
            paragraph = fill(cells[start].merge(cells[stop - 1]), text, "right", ["top"])
            border = OxmlElement("w:pBdr")
            _child(border, "bottom", val="single", sz=4, space=2, color="000000")
            paragraph._p.get_or_add_pPr().insert_element_before(border, "w:jc")
        for cell, column in zip(cells, columns, strict=True):
            if not column.group:
                fill(cell, None, "left", ["top"])
    elif not any(column.header for column in columns):
        return False
    for cell, column in zip(_row(table, header=True).cells, columns, strict=True):
        fill(cell, column.header, column.align, ["bottom"] if spanners else ["top", "bottom"])
    return True


def _row(table: Table, header: bool = False) -> _Row:
    row: _Row = table.add_row()  # type: ignore[no-untyped-call]
    for flag in ("cantSplit", "tblHeader") if header else ("cantSplit",):
        _child(row._tr.get_or_add_trPr(), flag)
    return row


def _fill(cell: _Cell, text: Cell, align: str, style_id: str) -> WordParagraph:
    paragraph = cell.paragraphs[0]
    paragraph._p.style = style_id
    if align != "left":
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    return _write(paragraph, text)


def _rule(cell: _Cell, sides: list[str]) -> None:
    if sides:
        borders = _child(cell._tc.get_or_add_tcPr(), "tcBorders")
        for side in sides:
            _child(borders, side, val="single", sz=4, space=0, color="000000")


def _child(parent: Any, tag: str, **attributes: object) -> Any:
    """Append an element that python-docx has no name for."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{k}"): str(v) for k, v in attributes.items()})
    parent.append(element)
    return element
