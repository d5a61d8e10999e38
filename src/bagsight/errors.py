"""The error that users see as a message, not as a traceback."""

from collections.abc import Sequence


class BagsightError(Exception):
    """A fault in the input or the set-up. The message names the file, the cause and the way out."""


def bullets(lines: Sequence[str], most: int = 15) -> str:
    shown = [f"  - {line}" for line in lines[:most]]
    if len(lines) > most:
        shown.append(f"  ... and {len(lines) - most:,} more")
    return "\n".join(shown)
