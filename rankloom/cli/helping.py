"""How --help is laid out. Its examples and groups are in the manual."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from rankloom.cli import manual


def give_help(app: typer.Typer, path: tuple[str, ...] = ()) -> None:
    """To the app and all its commands, whatever classes they have already."""
    app.info.cls = type("Group", (_Help, TyperGroup), {"path": path})
    for command in app.registered_commands:
        name = command.name or getattr(command.callback, "__name__", "").replace("_", "-")
        command.cls = type("Command", (_Help, command.cls or TyperCommand), {"path": (*path, name)})
    for group in app.registered_groups:
        assert group.typer_instance and group.name
        give_help(group.typer_instance, (*path, group.name))


class _Help:
    path: tuple[str, ...]  # the words after `rankloom`

    def collect_usage_pieces(self: Any, context: Any) -> list[str]:
        """Arguments as their metavars spell them, where Typer would add braces."""
        spelt = {piece: each.metavar for each in _arguments(self) for piece in each.get_usage_pieces(context)}
        return [spelt.get(piece) or piece for piece in super().collect_usage_pieces(context)]  # type: ignore[misc]

    def format_options(self: Any, context: Any, formatter: Any) -> None:
        arguments = _arguments(self)
        options = [each.get_help_record(context) for each in self.get_params(context) if each not in arguments]
        sections = {"Arguments": [(each.metavar or each.name.upper(), each.help or "") for each in arguments]}
        sections |= _commands(self)
        sections["Options"] = [(names, words.replace("  [", " [")) for names, words in filter(None, options)]
        if self.path == ("plot",):
            sections |= {"Views": list(manual.VIEWS.items()), "Views of a study": list(manual.STUDY_VIEWS.items())}
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=27)

    def format_epilog(self, context: Any, formatter: Any) -> None:
        with formatter.section("Examples"):
            for words, line in manual.EXAMPLES.get(" ".join(self.path), ()):
                formatter.write(f"  # {words}\n  {line}\n")  # unwrapped, so that both lines can be pasted
        if isinstance(self, TyperGroup):
            formatter.write_paragraph()
            formatter.write_text(f"'{context.command_path} COMMAND --help' has a command's options and examples.")


def _arguments(command: Any) -> list[Any]:
    return [each for each in command.params if each.param_type_name == "argument"]


def _commands(group: Any) -> dict[str, list[tuple[str, str]]]:
    names = list(getattr(group, "commands", ()))
    grouped = {} if group.path else {title: list(members) for title, members in manual.GROUPS.items()}
    grouped["Commands"] = [name for name in names if not any(name in members for members in grouped.values())]
    width = max(map(len, names), default=0)  # the same in every group
    return {
        title: [(name.ljust(width), summary_of(group, name)) for name in members if name in names]
        for title, members in grouped.items()
    }


def summary_of(group: Any, name: str) -> str:
    """From the manual, or else the first sentence of its help."""
    listed = next((members[name] for members in manual.GROUPS.values() if name in members and not group.path), "")
    first = " ".join((group.commands[name].help or "").split()).partition(". ")[0]
    return listed or first.rstrip(".") + "."
