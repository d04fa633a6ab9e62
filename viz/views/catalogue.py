"""Every view of a run, in the order in which they are offered."""

from typing import Any

from viz.views.causes.findings import FindingsView
from viz.views.causes.path import PathChart
from viz.views.causes.waits import WaitsChart
from viz.views.charts.bsp import BspChart
from viz.views.charts.counters import CountersChart
from viz.views.charts.histograms import DurationsChart, SizesChart
from viz.views.charts.kiviat import KiviatChart
from viz.views.charts.matrix import MatrixChart
from viz.views.charts.messages import MessagesTable
from viz.views.charts.profile import ProfileChart
from viz.views.charts.resources import ResourcesChart
from viz.views.charts.threads import ThreadsChart
from viz.views.charts.traffic import TrafficChart
from viz.views.charts.utilisation import UtilisationChart
from viz.views.graph.view import RankGraph
from viz.views.overview import Overview
from viz.views.timeline import Timeline
from viz.views.timeline.logical import LogicalView
from viz.views.view import View

VIEWS: tuple[type[View[Any]], ...] = (
    Overview,
    FindingsView,
    PathChart,
    WaitsChart,
    Timeline,
    UtilisationChart,
    ThreadsChart,
    ProfileChart,
    DurationsChart,
    ResourcesChart,
    CountersChart,
    KiviatChart,
    MatrixChart,
    SizesChart,
    TrafficChart,
    MessagesTable,
    LogicalView,
    RankGraph,
    BspChart,
)
