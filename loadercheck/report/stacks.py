"""Stacks and tracebacks cut down to what a user can act on: their own frames, each stack once."""

import linecache
import os
import re

from ..runtime.imports import is_users

_FRAME = re.compile(r'File "(.*)", line (\d+),? in (.*)')
_MOST_FRAMES = 4
Frame = tuple[str, str, str]


def _shown(frame: Frame, with_code: bool = True) -> list[str]:
    path, line, function = frame
    short = re.sub(r".*/(site-packages|dist-packages|python3[\d.]*)/", "", path)
    short = short.removeprefix(os.getcwd() + os.sep)
    code = linecache.getline(path, int(line)).strip() if with_code and os.path.isfile(path) else ""
    return [f"  {short}:{line} in {function}", *[f"    {code[:160]}"] * bool(code)]


def own_frames_of_traceback(text: str) -> list[str]:
    """Innermost last, as Python prints them."""
    frames = dict.fromkeys(frame for frame in _FRAME.findall(text) if is_users(frame[0]))
    return [line for frame in list(frames)[:_MOST_FRAMES] for line in _shown(frame)]


def own_frames_of_processes(text: str) -> list[str]:
    """Where each process stands. Workers come first, for their parent mostly waits for them."""
    places: dict[tuple[str, ...], list[str]] = {}
    processes = re.findall(
        r"^Process (\d+) \((.*?)\)(.*?)(?=^Process \d+ \(|^Output:|\Z)", text, re.M | re.S
    )
    for pid, role, body in sorted(processes, key=lambda process: process[1] == "the parent"):
        threads = [_FRAME.findall(one) for one in body.split("(most recent call first)")[1:]]
        for frames in reversed(threads):  # The main thread is printed last.
            # A forked worker's stack goes on into the frames of the parent that started it.
            start = next((n for n, one in enumerate(frames) if one[2] == "_bootstrap"), len(frames))
            if any(is_users(frame[0]) for frame in frames[:start]):
                name = "the main process" if role == "the parent" else pid
                places.setdefault(tuple(own_frames(frames[:start])), []).append(name)
    lines = []
    for place, names in places.items():
        who = (
            names[0]
            if not names[0].isdigit()
            else f"process{'es' * (len(names) > 1)} {', '.join(dict.fromkeys(names))}"
        )
        lines += [f"In {who}:", *place]
    return lines


def own_frames(frames: list[Frame]) -> list[str]:
    """Of one thread's frames, innermost first: the user's, and the library's in which it waits."""
    own = [frame for frame in frames if is_users(frame[0])][:_MOST_FRAMES]
    lines = [line for frame in own for line in _shown(frame)]
    if frames and frames[0] not in own:
        lines.append(f"  waiting inside {_shown(frames[0], with_code=False)[0].strip()}")
    return lines
