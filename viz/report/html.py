"""A report as one HTML file, which needs no other file, no network and no script."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from viz.report.document import NARROW_WIDTH, SEVERITY_WORDS, WIDTH, Document, legible
from viz.report.plot import DARK, Plot
from viz.report.png import as_png, compacted
from viz.report.svg import as_svg
from viz.views.palette import Theme

LARGEST_SVG = 60_000  # bytes; a chart with more detail is smaller as pixels


def as_html(document: Document, maker: str) -> bytes:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "text": legible,
        "kind": lambda block: type(block).__name__,
        "chart": _chart,
        "png": _png_address,
    }
    template = environment.from_string((files(__package__) / "page.html.j2").read_text("utf-8"))
    looks = {"themes": {"light": Theme(), "dark": DARK}, "widths": {"broad": WIDTH, "narrow": NARROW_WIDTH}}
    return template.render(looks, document=document, maker=maker, severities=SEVERITY_WORDS).encode()


def _chart(plot: Plot) -> Markup:
    svg = as_svg(*plot)
    if len(svg) > LARGEST_SVG and len(address := _png_address(as_png(*plot))) < len(svg):
        return Markup('<img alt="" width="{}" height="{}" src="{}">').format(plot.width, plot.height, address)
    return Markup(svg.decode())  # its texts are escaped already


def _png_address(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(compacted(png)).decode()}"
