"""The names of a host's files, as a desktop can store them."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

_NOT_UNICODE = re.compile("[\ud800-\udfff]")
_NOT_ON_WINDOWS = re.compile(
    r'[\x00-\x1f<>:"\\|?*]|^(?=(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$))|[. ]$', re.IGNORECASE
)


def storable(parts: Sequence[str], taken: set[str], platform: str) -> list[str]:
    """A file's path, changed where the desktop forbids it or cannot tell it from one in `taken`, which it joins."""
    if platform not in ("win32", "darwin"):
        return list(parts)
    stored: list[str] = []
    for part in parts:
        name = _NOT_UNICODE.sub("_", _NOT_ON_WINDOWS.sub("_", part) if platform == "win32" else part)
        is_file, wanted, copies = len(stored) == len(parts) - 1, PurePosixPath(name), 1
        while (key := _folded([*stored, name])) in taken or (is_file and f"{key}/" in taken):
            copies += 1
            name = f"{wanted.stem}~{copies}{wanted.suffix}"
        taken.add(key if is_file else f"{key}/")
        stored.append(name)
    return stored


def _folded(parts: Sequence[str]) -> str:
    return unicodedata.normalize("NFC", "/".join(parts)).casefold()
