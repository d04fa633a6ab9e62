"""The one error of the API, and where the internal ones become it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from groundwork.errors import UserError

if TYPE_CHECKING:
    from groundwork.progress import Progress

Result = TypeVar("Result")


class Error(Exception):
    """Something that you can mend: a wrong argument, a bad file, a missing program, a host out of reach.

    Its text names the place and the cure. `findings` has the same as dictionaries, with the keys of the JSON.
    """

    __module__ = "rankloom"

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.findings: list[dict[str, Any]] = []


@contextmanager
def translated() -> Iterator[None]:
    try:
        try:
            yield
        except OSError as cause:
            name = f"{cause.filename}: " if cause.filename else ""
            raise UserError(f"{name}{cause.strerror or cause}.") from None
    except UserError as cause:
        error = Error(str(cause))
        error.findings = [finding.as_json() for finding in cause.findings]
        raise error from None


def attended(work: Callable[["Progress"], Result]) -> Result:
    """On a thread of its own, so that Ctrl+C or a notebook's stop button ends it in good order, with no rank left."""
    from concurrent.futures import Future, wait
    from threading import Thread

    from groundwork.progress import Progress

    progress, result = Progress(), Future[Result]()

    def perform() -> None:
        try:
            result.set_result(work(progress))
        except BaseException as error:
            result.set_exception(error)

    def await_end() -> None:
        while not wait([result], 0.2).done:  # on Windows an endless wait cannot be interrupted
            pass

    Thread(target=perform, daemon=True).start()
    try:
        await_end()
    except KeyboardInterrupt:
        progress.cancel()
        await_end()
        raise
    return result.result()
