"""Every view of a run, in the order in which they are offered."""

from typing import Any

from viz.views.graph.view import RankGraph
from viz.views.view import View

VIEWS: tuple[type[View[Any]], ...] = (RankGraph,)
