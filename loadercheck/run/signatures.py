"""What stays the same when one failure happens again, at another size or in another run."""

import re
from typing import NamedTuple

from ..verdicts import FindingData

_ENOUGH_WORDS = 8


class Identity(NamedTuple):
    verdict: str
    facts: tuple[tuple[str, str], ...]  # As a known failure's `finding` would have them.
    amounts: tuple[str, ...]  # Their names.


def identity(finding: FindingData) -> Identity:
    """Findings with the same identity probably have the same cause."""
    words = {name: fact for name, fact in finding["facts"].items() if isinstance(fact, str)}
    if words.get("message"):
        words["message"] = pattern(words["message"])
    facts = (("kind", finding["kind"]), *(pair for pair in words.items() if pair[1]))
    return Identity(finding["verdict"], facts, tuple(sorted(finding["amounts"])))


def pattern(message: str) -> str:
    """A regex for the message's first words, without the numbers and paths that change."""
    plain = re.sub(r"\([\d, .-]*\)|\[[\d, \[\]]*\]", "#", message)  # Lists of any length.
    # Words at even places, and between them each run of anything else.
    parts = re.split(r"((?:(?:^| +)\S*[^A-Za-z_.:;,'\s-]\S*)+)", plain)
    regex, words = "", 0
    for gap, phrase in zip(["", *parts[1::2]], parts[::2], strict=True):
        if phrase.strip() and words < _ENOUGH_WORDS:
            if regex:
                regex += r" \d+ " if gap.strip().isdigit() else ".*"
            regex += " +".join(map(re.escape, phrase.split()[:_ENOUGH_WORDS]))
            words += len(phrase.split())
    if re.search(r"\S\s\s+\S", message) is None:
        regex = regex.replace(" +", " ")
    return regex or re.escape(message[:20])
