"""The error for input that the user can put right."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A spec, file or store that is refused. The command line prints it without a traceback."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them all when none is near."""
    names = sorted(choices)
    nearest = difflib.get_close_matches(str(word), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"The choices are {', '.join(names)}."
