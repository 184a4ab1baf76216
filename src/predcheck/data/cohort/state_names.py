"""When two spellings are the name of one state."""

import re
import unicodedata
from collections.abc import Sequence

from predcheck.errors import InputError
from predcheck.words import nearest

_BREAK_AFTER_A_LETTER = re.compile(r"(?<=[^\W\d])[\s_-]+(?=\w)")


def state_key(name: str) -> str:
    """One spelling for each state: EventFree, event-free and Event free are one; ER+ and ER- are two."""
    plain = unicodedata.normalize("NFKC", name).casefold().strip().rstrip(".,;")
    return _BREAK_AFTER_A_LETTER.sub("", plain)


def find_state(name: str, states: Sequence[str], role: str) -> int:
    """The number of a state that the user has named in the option `role`."""
    keys = [state_key(state) for state in states]
    if state_key(name) not in keys:
        raise InputError(f"{role} is {name!r}, which is not a state in the history. {nearest(name, states)}")
    return keys.index(state_key(name))
