"""Syntax colours from Pygments."""

from pygments.lexers import get_lexer_by_name
from pygments.styles import get_style_by_name
from pygments.token import Comment, Error, String, _TokenType, is_token_subtype
from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from ide.theme import colours

# Lines are lexed one by one. One that starts within a comment or a string is lexed behind that one's opening.
_OPENINGS = ("", "/*", '"""', "'''")
_LONGEST_LINE = 2000


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._formats: dict[_TokenType, QTextCharFormat] = {}
        self._language = "c"
        self._lexer = get_lexer_by_name("c")

    def set_language(self, language: str) -> None:
        """By its name in Pygments."""
        if language != self._language:
            self._language, self._lexer = language, get_lexer_by_name(language)
            self.rehighlight()

    def recolour(self) -> None:
        self._formats.clear()
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        opening = _OPENINGS[max(self.previousBlockState(), 0)]
        still_open, position = "", -len(opening)
        for _, token, piece in self._lexer.get_tokens_unprocessed(f"{opening}{text[:_LONGEST_LINE]}\n"):
            length = len(piece.encode("utf-16-le", "surrogatepass")) // 2  # as Qt counts
            if not is_token_subtype(token, Error) and position + length > 0:
                self.setFormat(max(position, 0), length + min(position, 0), self._format(token))
            position += length
            if is_token_subtype(token, Comment.Multiline) and not piece.endswith("*/"):
                still_open = "/*"
            elif is_token_subtype(token, String) and piece in _OPENINGS[2:]:
                still_open = "" if still_open == piece else still_open or piece
        self.setCurrentBlockState(_OPENINGS.index(still_open))

    def _format(self, token: _TokenType) -> QTextCharFormat:
        if token not in self._formats:
            style, text_format = get_style_by_name(colours().code_style), QTextCharFormat()
            known = next(each for each in reversed(token.split()) if style.styles_token(each))
            if colour := style.style_for_token(known)["color"]:
                text_format.setForeground(QColor(f"#{colour}"))
            self._formats[token] = text_format
        return self._formats[token]
