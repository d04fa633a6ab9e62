"""The one error of the API, and where the internal ones become it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from groundwork.errors import UserError
from groundwork.findings import Place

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


class translated:
    """A class, since contextlib would add its own frames to what a notebook prints."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, cause: BaseException | None, __: object) -> None:
        if isinstance(cause, UserError | OSError):
            raise _as_error(cause) from None


def _as_error(cause: UserError | OSError) -> Error:
    if isinstance(cause, OSError):
        cause = UserError(f"{cause.strerror or cause}.", where=Place(cause.filename and str(cause.filename)))
    error = Error(str(cause))
    error.findings = [finding.as_json() for finding in cause.findings]
    return error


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
