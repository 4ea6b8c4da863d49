"""A regular expression that knows a failure again, and no other."""

import re
from pathlib import PurePath

_NO_STACK = r"No Python stack"
_COMMON = re.compile(
    r"^<frozen|/lib(64)?/python[\d.]+/(?!\w+-packages/)|/loadercheck/(child|fixtures|declare)"
)


def signature(verdict: str, diagnosis: str) -> str:
    """The headline's first words, without the numbers and paths that change between runs."""
    headline = diagnosis.partition("\n")[0]
    if verdict == "hang":
        return _frame(diagnosis, innermost=headline.startswith("deadlock")) or _NO_STACK
    plain = re.sub(r"\([\d, .-]*\)|\[[\d, \[\]]*\]", "0", headline)  # Lists of any length.
    words = [word if re.fullmatch(r"[A-Za-z_.:;,'-]+", word) else "" for word in plain.split()]
    phrases = " ".join(word or "\0" for word in words[:8]).split("\0")
    escaped = [re.escape(phrase.strip()).replace("\\ ", " ") for phrase in phrases]
    return ".*".join(filter(None, escaped)) or re.escape(headline[:20]) or "."


def _frame(detail: str, innermost: bool) -> str:
    """Where the first process's first thread stood, so that the entry covers no other hang.

    A busy loop's inner frames change from run to run. Python's own frames and the harness's are
    the same for most hangs, and count only if there are no others.
    """
    process = re.search(r"\nProcess \d+ \(.*?(?=\n\nProcess |\n\nOutput:|\Z)", detail, re.S)
    thread = process[0].rpartition("(most recent call first)")[2] if process else ""
    frames = re.findall(r'File "(.*)", line \d+ in (.*)', thread)
    library = [frame for frame in frames if not _COMMON.search(frame[0])]
    frames = [frame for frame in library if "/reproducers/" not in frame[0]] or library or frames
    if not frames:
        return ""
    path, function = frames[0 if innermost else -1]
    return rf'{re.escape(PurePath(path).name)}", line \d+ in {re.escape(function)}'
