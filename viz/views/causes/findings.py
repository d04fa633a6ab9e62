"""The findings as a picture and a table."""

from collections.abc import Hashable

from viz.analysis.diagnosis import Diagnosis, diagnose
from viz.views.charts.sketch import Sketch
from viz.views.focus import Focus
from viz.views.palette import mix
from viz.views.scene import Rect, Surface
from viz.views.timeline.signs import ALARM
from viz.views.view import Options, Picture, Sheet, View

_COLOURS = {"error": ALARM, "warning": "#c69026", "info": "#7f8b9b"}
_WORDS = {"error": "Error", "warning": "Warning", "info": "Note"}
_INDENT, _MOST_LINES = 12, 8


class FindingsView(View[Diagnosis]):
    name, title, group = "findings", "Findings", "Overview"
    purpose = "What was wrong or slow, and what should change?"

    def depends_on(self, focus: Focus) -> Hashable:
        return None

    def measure(self, focus: Focus, options: Options) -> Diagnosis:
        return self.index.shared(diagnose)

    def draw(self, figures: Diagnosis, surface: Surface, focus: Focus, first_row: int = 0) -> Picture:
        sketch = Sketch(surface)
        for caveat in figures.caveats:
            sketch.caption(caveat)
        sketch.caption(figures.verdict, sketch.ink)
        shown = 0
        for finding in (found.finding for found in figures.findings[first_row:]):
            rest, colour = sketch.rest, _COLOURS[finding.severity]
            head = ": ".join(filter(None, [_WORDS[finding.severity], str(finding.where)]))
            parts = (head, mix(colour, sketch.ink, 0.2)), (finding.message, sketch.ink), (finding.advice, sketch.muted)
            room = rest.width - _INDENT
            lines = [(line, ink) for text, ink in parts for line in surface.wrapped(text, room, _MOST_LINES)]
            fitting = int(rest.height - 6) // sketch.line
            if shown and fitting < len(lines):
                break
            lines, top = lines[: max(0, fitting)], rest.top + 6
            sketch.box(Rect(rest.left, top, 4, len(lines) * sketch.line), colour)
            for number, (line, ink) in enumerate(lines):
                sketch.text(rest.left + _INDENT, top + (number + 0.5) * sketch.line, line, ink)
            sketch.top, shown = top + len(lines) * sketch.line + 4, shown + 1
        return sketch.picture(rows=(shown, len(figures.findings)))

    def sheet(self, figures: Diagnosis) -> Sheet:
        return Sheet(
            ["severity", "kind", "where", "ranks", "lost (s)", "cause", "cure"],
            [
                [f.severity, f.kind, str(f.where), " ".join(map(str, f.ranks)), f.seconds, f.message, f.advice]
                for f in (found.finding for found in figures.findings)
            ],
        )
