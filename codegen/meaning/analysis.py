"""Finds what a drawing means, or all that is wrong with it."""

import shlex
from collections.abc import Container
from dataclasses import dataclass

from codegen.expressions.tree import Expr, Member, Symbol, Team, Value, is_invariant
from codegen.expressions.types import MAX_RANKS, Scalar
from codegen.meaning.c_code import CText
from codegen.meaning.channels import settle_channels
from codegen.meaning.code_steps import plain_lines
from codegen.meaning.declarations import parameter_value, read_records
from codegen.meaning.names import check_name, check_word
from codegen.meaning.program import Channel, Condition, Program, Routine
from codegen.meaning.python_code import parse_python
from codegen.meaning.report import Report
from codegen.meaning.scopes import CountScope, ProcessScope, Scope, StepScope
from codegen.meaning.steps import Lowering, Survey
from codegen.model.drawing import REST, Drawing, Language, code_key
from codegen.storage.attachments import attachment_path
from groundwork.errors import FindingsError, UserError, did_you_mean
from groundwork.findings import Finding, Place, errors_in


@dataclass(frozen=True)
class Analysis:
    findings: tuple[Finding, ...]  # errors first
    channels: dict[str, Channel]  # those that make sense, also where the rest has faults
    program: Program | None  # None where there are errors

    def checked(self) -> Program:
        if not self.program:
            raise FindingsError(errors_in(self.findings))
        return self.program


def analyse(drawing: Drawing, language: Language | None = None) -> Analysis:
    """With a language, the code steps must also be fit to be generated in it."""
    report = Report()
    _check_build_settings(drawing, language, report)
    records = read_records(drawing.types, report)
    symbols, defaults = _parameters(drawing, report)
    scope, counts = _counts(drawing, symbols, report)
    requires = []
    for index, text in enumerate(drawing.requires):
        with report.at(place := Place(key=f"requires.{index}")):
            requires.append(Condition(place, " ".join(text.split()), _same_everywhere(scope.condition(text))))

    homes = [ProcessScope(scope, process, records, report) for process in drawing.processes]
    survey = Survey(report)
    for home in homes:
        survey.visit(home.process.steps, StepScope(home))
    channels = settle_channels(drawing, survey.sites)
    lowering = Lowering(survey, channels, language)
    bodies = [lowering.block(home.process.steps) for home in homes]

    findings = tuple(sorted(report.findings, key=lambda finding: finding.severity != "error"))
    if errors_in(findings):
        return Analysis(findings, channels, None)
    sites = survey.sites.values()
    program = Program(
        drawing=drawing,
        parameters=defaults,
        requires=tuple(requires),
        records=tuple(filter(None, records.values())),
        channels=channels,
        hubs={Team("hub", name): members for name, members in lowering.hubs.members.items()},
        routines=tuple(
            Routine(home.team, counts.get(home.process.name), tuple(home.set_up), body)
            for home, body in zip(homes, bodies, strict=True)
        ),
        steps=tuple(site.place for site in sites),
    )
    return Analysis(findings, channels, program)


def _parameters(drawing: Drawing, report: Report) -> tuple[dict[str, Symbol | None], dict[Symbol, Value]]:
    symbols: dict[str, Symbol | None] = dict.fromkeys(drawing.parameters)
    defaults = {}
    for name, parameter in drawing.parameters.items():
        with report.at(Place(key=f"parameters.{name}")):
            check_name(name, "parameter")
            if name in drawing.types:
                raise UserError(f"The parameter '{name}' has the name of a record.", "Rename one of them.")
            symbol = symbols[name] = Symbol(name, "parameter", Scalar(parameter.type), uniform=True)
            defaults[symbol] = parameter_value(name, Scalar(parameter.type), parameter.default)
    return symbols, defaults


def _counts(drawing: Drawing, parameters: dict[str, Symbol | None], report: Report) -> tuple[Scope, dict[str, Expr]]:
    if not drawing.processes:
        report.add(Finding("invalid", "The drawing has no process.", "Add one.", Place(key="processes")))
    members: dict[str, Member] = {}
    counts: dict[str, Expr] = {}
    rest = None
    for process in drawing.processes:
        bounds = (0, MAX_RANKS)
        with report.at(Place(process=process.name, key="count")):
            check_word(process.name, "process")
            if process.count.strip() != REST:
                _refuse_misspelt_rest(process.count.strip(), parameters)
                earlier = CountScope(parameters, {name: members[name] for name in counts})
                count = counts[process.name] = _same_everywhere(earlier.whole(process.count, "A count"))
                if count.bounds[1] < 0 or count.bounds[0] > MAX_RANKS:
                    raise UserError(f"A process cannot have {process.count} ranks.", f"Give it 0 to {MAX_RANKS}.")
                bounds = (max(count.bounds[0], 0), min(count.bounds[1], MAX_RANKS))
            elif rest:
                raise UserError(f"{rest} takes the rest of the ranks already.", "Give one of the two a count.")
            else:
                rest, bounds = process.name, (1, MAX_RANKS)
        members[process.name] = Member(Team("process", process.name), "count", bounds)
    return Scope(parameters, members), counts


def _refuse_misspelt_rest(count: str, parameters: Container[str]) -> None:
    near = count.isidentifier() and did_you_mean(count.lower(), [REST])
    if (near or count.lower() in ("*", "all", "auto", "remaining", "the rest")) and count not in parameters:
        raise UserError(f"'{count}' is not a number of ranks.", f"Write '{REST}' for all the ranks that are left.")


def _same_everywhere(expr: Expr) -> Expr:
    if not is_invariant(expr):
        raise UserError("This must be the same on every rank, so it cannot use time().", "Use parameters and size.")
    return expr


def _check_build_settings(drawing: Drawing, language: Language | None, report: Report) -> None:
    for index, name in enumerate(drawing.files):
        with report.at(Place(key=f"files.{index}")):
            attachment_path(name)
    with report.at(Place(key="flags")):
        compiler_flags(drawing)
    if language and (key := code_key(drawing.preamble, language)):
        with report.at(Place(key=f"preamble.{key}")):
            text = plain_lines(drawing.preamble[key])
            if language == "python":
                parse_python(text)
            else:
                CText(text).closers()


def compiler_flags(drawing: Drawing) -> tuple[str, ...]:
    try:
        flags = tuple(shlex.split(drawing.flags))
    except ValueError:
        raise UserError("A quote in the flags is never closed.", "Close it.") from None
    if not all(flag.isprintable() for flag in flags):
        raise UserError("A flag holds a line break or a control character.", "Delete it.")
    return flags
