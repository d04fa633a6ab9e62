"""The two texts of the lab's panel: its instructions, and what the checks said. Neither can load anything."""

from collections.abc import Mapping, Sequence
from html import escape

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QFrame, QTextBrowser

from ide.code.editor import code_font
from ide.theme import colours, is_dark
from ide.workflows.labs.judging import Verdict

_PICTURE_WIDTH = 300
_STYLE = """
pre, code {{ font-family: "{font}"; }}
pre {{ background-color: {window}; white-space: pre-wrap; }}
th, td {{ padding: 2px 8px 2px 0; }}
th {{ color: {muted}; text-align: left; }}
li {{ margin-bottom: 4px; }}
a {{ color: {accent}; }}
h1 {{ font-size: x-large; }}
h2 {{ font-size: large; }}
.check {{ margin: 6px 0 0 0; font-weight: bold; }}
.detail {{ margin: 2px 0 0 16px; }}
.aside {{ color: {muted}; }}
.passed {{ color: {good}; }}
.failed {{ color: {error}; }}
.skipped {{ color: {warning}; }}
"""
_SIGNS = {"passed": "✓", "failed": "✗", "skipped": "Skipped:"}


class Page(QTextBrowser):
    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self._html, self._pictures = "", dict[str, bytes]()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(10)
        self.document().setIndentWidth(22)

    def show_html(self, html: str, pictures: Mapping[str, bytes] | None = None) -> None:
        self._html, self._pictures = html, dict(pictures or {})
        good = "#3fb950" if is_dark() else "#00805d"
        self.document().clear()  # and the pictures that it has kept
        self.document().setDefaultStyleSheet(_STYLE.format(font=code_font().family(), good=good, **vars(colours())))
        self.setHtml(html.replace("\n</code></pre>", "</code></pre>"))  # Qt would show an empty line

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Never nothing, or Qt would look for it itself."""
        content = (
            self._pictures.get(QUrl(name).toString()) if kind == QTextDocument.ResourceType.ImageResource else None
        )
        if content and not (picture := QImage.fromData(content)).isNull():
            smooth = Qt.TransformationMode.SmoothTransformation
            return picture.scaledToWidth(min(picture.width(), _PICTURE_WIDTH), smooth)
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return blank

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._html:
            at = self.verticalScrollBar().value()
            self.show_html(self._html, self._pictures)
            self.verticalScrollBar().setValue(at)


def verdicts_html(verdicts: Sequence[Verdict]) -> str:
    """A link leads to the verdict's index."""
    parts = []
    for number, verdict in enumerate(verdicts):
        parts.append(f'<p class="check"><span class="{verdict.state}">{_SIGNS[verdict.state]}</span> ')
        parts.append(f"{escape(verdict.check.name)}</p>")
        if verdict.state == "passed":
            continue
        details = [escape(problem) for problem in verdict.problems]
        if verdict.hint:
            details.append(f'<span class="aside">Hint: {escape(verdict.hint)}</span>')
        if verdict.state == "failed" and verdict.evidence:
            words = "Show the run" if verdict.evidence.run else "Show it in the program"
            link = f'<a href="#{number}">{words.replace(" ", "&nbsp;")}</a>'
            details.insert(0, f'<span class="aside">{escape(verdict.setting)}.</span> {link}')
        parts += [f'<p class="detail">{detail}</p>' for detail in details]
    return "".join(parts)
