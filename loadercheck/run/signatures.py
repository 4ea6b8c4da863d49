"""A regular expression that knows a failure again, and no other."""

import re
from pathlib import PurePath

_ENOUGH_WORDS = 8
_NO_STACK = r"No Python stack"
_COMMON = re.compile(
    r"^<frozen|/lib(64)?/python[\d.]+/(?!\w+-packages/)|/loadercheck/(child|fixtures|declare)"
)


def signature(verdict: str, diagnosis: str) -> str:
    """The headline's first words, without the numbers and paths that change between runs."""
    headline = diagnosis.partition("\n")[0]
    if verdict == "hang":
        return _frame(diagnosis, innermost=headline.startswith("deadlock")) or _NO_STACK
    plain = re.sub(r"\([\d, .-]*\)|\[[\d, \[\]]*\]", "#", headline)  # Lists of any length.
    # Words at even places, and between them each run of anything else.
    parts = re.split(r"((?:(?:^| +)\S*[^A-Za-z_.:;,'\s-]\S*)+)", plain)
    pattern, words = "", 0
    for gap, phrase in zip(["", *parts[1::2]], parts[::2], strict=True):
        if phrase.strip() and words < _ENOUGH_WORDS:
            if pattern:
                pattern += r" \d+ " if gap.strip().isdigit() else ".*"
            pattern += " ".join(map(re.escape, phrase.split()[:_ENOUGH_WORDS]))
            words += len(phrase.split())
    return pattern or re.escape(headline[:20]) or "."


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
