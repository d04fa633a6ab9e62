"""The table of grades, and a page of feedback for each student. What students wrote stays text in both."""

import re
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from groundwork.errors import UserError
from groundwork.files import write_atomically
from groundwork.findings import Place
from ide.workflows.labs.judging import Marks
from ide.workflows.labs.lab import Lab
from viz.report.csv import write_csv
from viz.views.view import Cell, Sheet

TABLE, FEEDBACK = "grades.csv", "feedback"
COLUMNS = ("student", "file", "result", "points", "possible", "skipped", "confined", "problem", "feedback")


@dataclass(frozen=True)
class Grade:
    student: str
    file: str
    marks: Marks
    confined: bool
    refusal: str = ""  # why nothing was run
    page: str = ""  # from the folder of grades

    @property
    def result(self) -> str:
        return "refused" if self.refusal else "passed" if self.marks.passed else "failed"

    @property
    def problem(self) -> str:
        """The first."""
        failed = (each.problems[0] for each in self.marks.verdicts if each.state == "failed" and each.problems)
        return _printable(" ".join((self.refusal or next(failed, "")).split()))


class GradeBook:
    def __init__(self, lab: Lab, folder: Path) -> None:
        """Refuses a folder in which something would be lost."""
        self.grades: list[Grade] = []
        self.folder, self.table, self._lab = folder, folder / TABLE, lab
        if folder.exists() and (not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())):
            advice = "Name a new or empty folder: earlier grades may have been edited, and are never replaced."
            raise UserError("This exists already.", advice, Place(str(folder)))
        pages = Environment(loader=PackageLoader(__package__, ""), undefined=StrictUndefined, autoescape=True)
        self._page = pages.get_template("feedback.html.j2")

    def begin(self) -> None:
        self._write_table()

    def add(self, grade: Grade) -> Grade:
        stem = re.sub(r"[^\w-]+", "_", grade.student)[:50].strip("_-") or "student"
        taken = {each.page.casefold() for each in self.grades}
        names = (f"{FEEDBACK}/{stem}{f'-{number}' * (number > 1)}.html" for number in count(1))
        page = next(name for name in names if name.casefold() not in taken)
        grade = replace(grade, student=_printable(grade.student), file=_printable(grade.file), page=page)
        write_atomically(self.folder / page, self._page.render(lab=self._lab, grade=grade).encode(errors="replace"))
        self.grades.append(grade)
        self._write_table()
        return grade

    def _write_table(self) -> None:
        columns = [*COLUMNS, *(f"check: {check.name}" for check in self._lab.checks)]
        write_csv(Sheet(columns, list(map(_row, self.grades))), self.table)


def _row(grade: Grade) -> list[Cell]:
    marks = grade.marks
    points = [int(value) if value == int(value) else value for value in (marks.points, marks.possible)]
    figures: list[Cell] = [*points, marks.count("skipped"), "yes" if grade.confined else "no"]
    # Where the list separator is a semicolon, a spreadsheet begins a new cell after each.
    texts = [re.sub(r";(?=[\s\"]*[-+=@])", ";'", text) for text in (grade.student, grade.file, grade.problem)]
    return [*texts[:2], grade.result, *figures, texts[2], grade.page, *(each.state for each in marks.verdicts)]


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text)
