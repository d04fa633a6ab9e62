"""A report as a PDF on A4, made with no browser."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any

from PIL import Image
from reportlab import platypus
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import CondPageBreak, Flowable, KeepTogether, Paragraph, Spacer, XPreformatted

from groundwork.findings import Finding
from viz.report.document import (
    SEVERITY_WORDS,
    WIDTH,
    Block,
    Chart,
    Document,
    Facts,
    Listing,
    Portrait,
    Table,
    Tiles,
    Words,
)
from viz.report.pdf_parts import BOLD, FIXED, REGULAR, Drawn, fixed_width, marked_up, printable, register_fonts
from viz.report.png import DENSITY, encode_png
from viz.views.palette import Theme

_MARGIN, _PADDING = 48, 6  # in points; the padding is that of ReportLab's frames and cells
_WIDTH, _TALLEST = A4[0] - 2 * _MARGIN, A4[1] - 2 * _MARGIN - 90
_LARGEST_SCALE, _SMALLEST_SCALE = 0.62, 0.35  # points for a pixel of the drawing
_INK, _MUTED, _LINE, _TINT = Theme().ink, "#59636e", HexColor("#d5dae0"), HexColor("#f4f6f8")
_MOODS = {"good": "#00704f", "doubtful": "#8a5c00", "bad": "#c62828"}
_SEVERITIES = {"error": _MOODS["bad"], "warning": _MOODS["doubtful"], "info": _MUTED}

_CELL = ParagraphStyle("cell", fontName=REGULAR, fontSize=9.5, leading=13, textColor=HexColor(_INK))
_NUMBER = ParagraphStyle("number", _CELL, alignment=TA_RIGHT)
_BODY = ParagraphStyle("body", _CELL, spaceBefore=6, spaceAfter=4)
_TITLE = ParagraphStyle("title", _CELL, fontName=BOLD, fontSize=21, leading=26)
_HEADING = ParagraphStyle("heading", _CELL, fontName=BOLD, fontSize=13, leading=17, spaceBefore=16, spaceAfter=2)
_FIGURE = ParagraphStyle("figure", _CELL, fontName=BOLD, fontSize=13, leading=18)
_LISTING = ParagraphStyle("listing", _CELL, fontName=FIXED, fontSize=8, leading=10, backColor=_TINT, borderPadding=3)
_TONES = {
    "plain": _BODY,
    "aside": ParagraphStyle("aside", _BODY, textColor=HexColor(_MUTED)),
    "caveat": ParagraphStyle("caveat", _BODY, fontSize=9, backColor=_TINT, borderPadding=3, spaceBefore=9),
}


def as_pdf(document: Document, maker: str) -> bytes:
    register_fonts()
    standing = _coloured(document.standing, _MOODS[document.mood], BOLD)
    story: list[Flowable] = [
        Paragraph(marked_up(document.title[:200]), _TITLE),
        Paragraph(f"{standing} · {marked_up(document.subtitle)}", _BODY),
    ]
    for section in document.sections:
        parts = [part for block in section.blocks for part in _parts(block)]
        rule = platypus.HRFlowable(width="100%", thickness=0.5, color=_LINE, spaceAfter=6)
        head = [_Heading(section.title), rule]
        if isinstance(parts[0], list):
            parts[0] = [*head, *parts[0]]
        else:
            story += [CondPageBreak(110), *head]
        story += [KeepTogether(part) if isinstance(part, list) else part for part in parts]

    def foot(canvas: Canvas, _: object) -> None:
        canvas.setFont(REGULAR, 8)
        canvas.setFillColor(HexColor(_MUTED))
        canvas.drawString(_MARGIN, _MARGIN / 2, f"{printable(document.title, 60)} · {maker}".replace("\n", " "))
        canvas.drawRightString(A4[0] - _MARGIN, _MARGIN / 2, str(canvas.getPageNumber()))

    file = BytesIO()
    margins: dict[str, Any] = {f"{side}Margin": _MARGIN - _PADDING for side in ("left", "right", "top", "bottom")}
    about: dict[str, Any] = {"title": printable(document.title, 200), "creator": maker, "lang": "en"}
    pages = platypus.SimpleDocTemplate(
        file, pagesize=A4, initialFontName=REGULAR, author="", subject="", **margins | about
    )
    pages.build(story, onFirstPage=foot, onLaterPages=foot)
    return file.getvalue()


class _Heading(Paragraph):
    """With an entry in the reader's outline."""

    def __init__(self, title: str) -> None:
        super().__init__(marked_up(title), _HEADING)
        self._title = title

    def draw(self) -> None:
        self.canv.bookmarkHorizontal(self._title, 0, _HEADING.leading)
        self.canv.addOutlineEntry(self._title, self._title)
        super().draw()


def _parts(block: Block) -> Iterator[Flowable | list[Flowable]]:
    """What is in one list stays on one page."""
    match block:
        case Words(text, tone):
            yield Paragraph(marked_up(text), _TONES[tone])
        case Tiles(figures):
            cells = [
                [Paragraph(_coloured(name, size=8), _CELL), Paragraph(marked_up(value), _FIGURE)]
                for name, value in figures
            ]
            yield _grid([cells], [_WIDTH / len(cells)] * len(cells), ("GRID", (0, 0), (-1, -1), 0.5, _LINE))
        case Facts(pairs):
            rows = [[Paragraph(_coloured(name), _CELL), Paragraph(marked_up(value), _CELL)] for name, value in pairs]
            yield [_grid(rows, [110, _WIDTH - 110], ("LEFTPADDING", (0, 0), (0, -1), 0))]
        case Table():
            yield [Spacer(0, 8), _table(block), Spacer(0, 4)]
        case Chart(title, caption, plot):
            words = Paragraph(f"{_coloured(f'{title}.', _INK, BOLD)} {_coloured(caption)}", _BODY)
            yield [words, Drawn(plot(Theme(), WIDTH), _WIDTH), Spacer(0, 6)]
        case Portrait(light):
            yield from ([piece] for piece in _pieces(light))
        case Listing(title, text):
            yield CondPageBreak(60)
            yield Paragraph(_coloured(title, _INK, BOLD), _BODY)
            yield XPreformatted(fixed_width(text, int(_WIDTH / stringWidth(" ", FIXED, _LISTING.fontSize))), _LISTING)
            yield Spacer(0, 6)
        case Finding():
            colour = _SEVERITIES[block.severity]
            head = f"{_coloured(SEVERITY_WORDS[block.severity], colour, BOLD)} {_coloured(str(block.where))}"
            lines = [Paragraph(text, _CELL) for text in (head, marked_up(block.message), _coloured(block.advice))]
            yield [_grid([[lines]], [_WIDTH], ("LINEBEFORE", (0, 0), (0, 0), 2.5, HexColor(colour))), Spacer(0, 8)]


def _coloured(text: str, colour: str = _MUTED, font: str = REGULAR, size: float = _CELL.fontSize) -> str:
    return f'<font color="{colour}" name="{font}" size="{size}">{marked_up(text)}</font>'


def _grid(rows: Sequence[list[Any]], widths: list[float], *styles: Any, heads: int = 0) -> Flowable:
    style = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("FONT", (0, 0), (-1, -1), REGULAR), *styles]
    return platypus.Table(rows, widths, style=style, hAlign="LEFT", repeatRows=heads, splitInRow=1)


def _table(table: Table) -> Flowable:
    def cell(markup: str, column: int) -> Paragraph:
        return Paragraph(markup, _CELL if column in table.worded else _NUMBER)

    def needed(texts: Sequence[str]) -> float:
        return max(stringWidth(printable(text), REGULAR, _CELL.fontSize) for text in texts) + 2 * _PADDING + 2

    widths = [needed(column) for column in zip(table.columns, *table.rows, strict=True)]
    while (excess := sum(widths) - _WIDTH) > 0.5:  # the widest give way
        widest = widths.index(max(widths))
        widths[widest] -= min(excess, widths[widest] / 10)
    rows = [[cell(_coloured(name, size=8.5), column) for column, name in enumerate(table.columns)]]
    # A space that does not break keeps the indent of a name.
    texts = ([marked_up(text).replace("  ", "&nbsp;&nbsp;") for text in row] for row in table.rows)
    rows += ([cell(text, column) for column, text in enumerate(row)] for row in texts)
    lines, flush = ("LINEBELOW", (0, 0), (-1, -1), 0.5, _LINE), ("LEFTPADDING", (0, 0), (0, -1), 0)
    return _grid(rows, widths, lines, flush, heads=1)


def _pieces(png: bytes) -> Iterator[Flowable]:
    """A drawing too tall to be read on one page goes on over several."""
    image = Image.open(BytesIO(png))
    fitting = max(_SMALLEST_SCALE / DENSITY, _TALLEST / image.height)
    scale = min(_LARGEST_SCALE / DENSITY, _WIDTH / image.width, fitting)
    step = round(_TALLEST / scale) + 1
    for top in range(0, image.height, step):
        piece = image.crop((0, top, image.width, min(top + step, image.height)))
        yield platypus.Image(BytesIO(encode_png(piece)), piece.width * scale, piece.height * scale, hAlign="LEFT")
