"""The steps that pass messages: send, receive, exchange, wait and select."""

from collections.abc import Mapping, Sequence

from codegen.expressions import build
from codegen.expressions.tree import Data, Expr, Symbol, Team
from codegen.expressions.types import NONE, Scalar
from codegen.meaning.names import check_label
from codegen.meaning.program import Channel, Exchange, Receive, Send, Statement, Wait
from codegen.meaning.report import AlreadyReported, in_field
from codegen.meaning.site import Site, writable
from codegen.model.drawing import walk
from codegen.model.kinds import ANY, MODES
from groundwork.errors import UserError, did_you_mean
from groundwork.findings import Place


class Messages:
    def __init__(self, channels: Mapping[str, Channel]) -> None:
        self._channels = channels

    def send(self, site: Site) -> list[Statement]:
        before: list[Statement] = []
        payload, channel = site.payload(), self._channel(site)
        data = _fitting(site.in_memory(payload, channel.element, before), channel, None)
        return [*before, Send(data, channel, _destination(site, channel), _mode(site), _request(site))]

    def receive(self, site: Site, probed: bool = False) -> Receive:
        data, channel, request = site.target(None), self._channel(site), _request(site)
        if probed and request:
            raise UserError("A receive within a select cannot be nonblocking.", "Remove it.", Place(key="request"))
        sender = site.target("sender")
        if sender and (
            sender.shape or sender.element not in (Scalar.INT, Scalar.LONG) or (request and sender.subscripts)
        ):
            raise UserError("The sender is kept in one int.", "Name an int variable.", Place(key="sender"))
        source = None if probed else _source(site, channel)
        return Receive(_fitting(data, channel, None), channel, source, sender, request)

    def exchange(self, site: Site) -> list[Statement]:
        before: list[Statement] = []
        payload, into, channel = site.payload(), site.target("into"), self._channel(site)
        if payload and not into:
            writable(site.scope.data(site.text(None)))
        data = _fitting(site.in_memory(payload, channel.element, before), channel, None)
        into = None if into == data else _fitting(into, channel, "into")
        return [*before, Exchange(data, into, channel, _destination(site, channel), _source(site, channel))]

    def _channel(self, site: Site) -> Channel:
        if not site.text("channel"):
            advice = "Name a channel, or draw a wire from this step."
            raise UserError(f"This {site.step.kind} has no channel.", advice, Place(key="channel"))
        if site.step.fields["channel"] not in self._channels:
            raise AlreadyReported
        return self._channels[site.step.fields["channel"]]


def lower_wait(site: Site) -> list[Statement]:
    started = {step.fields.get("request", "").strip() for step in walk(site.scope.home.process.steps)} - {""}
    if (name := site.text(None)) not in started:
        advice = did_you_mean(name, started, "Give a send or a receive of this process that name as its request.")
        raise UserError(f"No step starts a request '{name}'.", advice)
    return [Wait(name)]


def select_source(site: Site, cases: Sequence[Site], channels: Sequence[Channel]) -> Expr | None:
    asking = [asker for asker in (site, *cases) if asker.text("from")]
    if len({asker.text("from") for asker in asking}) > 1 or (
        asking and site not in asking and len(asking) < len(cases)
    ):
        raise UserError("The receives of a select take from the same rank.", "Give 'from' once, on the select.")
    if len({channel.name for channel in channels}) < len(channels):
        raise UserError("Two receives of this select have the same channel.", "Give each its own.")
    if not asking or asking[0].text("from") == ANY:
        return None
    if len({channel.sender for channel in channels}) > 1:
        raise UserError(
            "The channels of this select come from several processes.", "Use 'from: any'.", Place(key="from")
        )
    return _source(asking[0], channels[0])


def _fitting(data: Data | None, channel: Channel, key: str | None) -> Data | None:
    if data and channel.element and data.element != channel.element:
        delivered = f"the channel '{channel.name}' delivers into {channel.element}"
        message = f"'{data.symbol.name}' holds {data.element}, but {delivered}."
        raise UserError(message, "Use one type at both ends of a channel.", Place(key=key), kind="type_mismatch")
    return data


def _destination(site: Site, channel: Channel) -> Expr:
    if site.text("to") == ANY:
        raise UserError("A message goes to one rank; only 'from' can be any.", "Give an index.", Place(key="to"))
    return _peer(site, "to", channel.receiver)


def _source(site: Site, channel: Channel) -> Expr | None:
    return None if site.text("from") == ANY else _peer(site, "from", channel.sender)


def _peer(site: Site, key: str, team: Team) -> Expr:
    fewest, most = site.scope.counts[team.name].bounds
    if not site.text(key):
        if (fewest, most) == (1, 1):
            return build.ZERO
        advice = f"Give '{key}' an index in {team.name}" + (", or any." if key == "from" else ".")
        raise UserError(f"{team.name} can have several ranks, so the step must say which.", advice, Place(key=key))
    peer = site.whole(key, "A peer")
    if peer.bounds[0] >= most or NONE < peer.bounds[0] <= peer.bounds[1] < 0:
        advice = f"'{key}' counts the ranks of {team.name} from 0; for nobody, write none."
        raise UserError(f"{team.name} has no rank {site.text(key)}.", advice, Place(key=key), kind="peer_out_of_range")
    return peer


def _mode(site: Site) -> str | Symbol:
    mode = site.text("mode") or MODES[0]
    parameter = site.scope.parameters.get(mode)
    if mode in MODES:
        return mode
    if parameter and parameter.element is Scalar.STRING:
        return parameter
    advice = did_you_mean(mode, MODES, f"Use {', '.join(MODES)}, or the name of a string parameter.")
    raise UserError(f"'{mode}' is not a mode.", advice, Place(key="mode"))


def _request(site: Site) -> str | None:
    if name := site.text("request"):
        with in_field("request"):
            check_label(name, "request")
    return name or None
