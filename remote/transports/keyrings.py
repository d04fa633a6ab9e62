"""Secrets that the user asked us to keep, in the system's keyring.

An empty file marks each, so that the keyring is not opened, which may ask to unlock it, for those who keep nothing.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "Rankloom"


def available() -> bool:
    return _backend() is not None


# Each system's keyring fails in ways of its own. Whichever it is, the user is asked as if there were none.
def recall(name: str) -> str | None:
    with suppress(Exception):
        if _marker(name).exists() and (backend := _backend()):
            return backend.get_password(SERVICE, name)
    return None


def keep(name: str, secret: str) -> None:
    with suppress(Exception):
        if backend := _backend():
            _marker(name).parent.mkdir(parents=True, exist_ok=True)
            _marker(name).touch()
            backend.set_password(SERVICE, name, secret)


def forget(name: str) -> None:
    with suppress(OSError):
        _marker(name).unlink()
    with suppress(Exception):
        if backend := _backend():
            backend.delete_password(SERVICE, name)


def _marker(name: str) -> Path:
    return user_state_path("rankloom", appauthor=False) / "keyring" / hashlib.sha256(name.encode()).hexdigest()


def _backend() -> "KeyringBackend | None":
    import keyring  # slow

    with suppress(Exception):
        chosen = keyring.get_keyring()
        backends: list[KeyringBackend] = getattr(chosen, "backends", [chosen])
        # Those that write plain files rank themselves below 1.
        return next(backend for backend in backends if backend.priority >= 1)
    return None
