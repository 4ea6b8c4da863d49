"""A diagnosis in words: what was not checked, advice, and last the findings."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from ..report import stacks
from ..verdicts import FAILURES
from .declare import NOT_FOR_THIS_JOB, Split
from .examination import Answer, check_of

AFTER_A_FORK = "If a lock or thread pool was in use at the fork, make it in the worker, or spawn."
_NOTES = ("Advice: ", "Not checked: ")
_SPAWN = '    DataLoader(..., multiprocessing_context="spawn")'
_SPEED = "Speed: "


def progress(target: str, event: Split | Answer) -> str:
    if isinstance(event, Split):
        own = f", num_workers={event.workers}" * (event.workers is not None)
        return f"Checking {target}{event.name}: {event.summary}{own}" * (not event.refusal)
    verdict, diagnosis, _ = event.judgement
    if verdict == "unsupported":
        return ""
    word = {"pass": "ok", "setup-error": "failed"}.get(verdict, "PROBLEM")
    if verdict == "pass" and (
        note := re.search("|".join(f"^{label}" for label in _NOTES), diagnosis, re.M)
    ):
        word = "advice" if note[0] == _NOTES[0] else "partly"
    return f"  {word:8}{event.cell.entry.reproducer.rule}{_place(event)}"


def _place(answer: Answer) -> str:
    words = [
        answer.split.name,
        "no workers" * (not answer.cell.workers and answer.split.workers is None),
    ]
    if len({*answer.cell.request.workers} - {0}) > 1 or len(answer.cell.request.start_methods) > 1:
        words.append(
            f"{answer.cell.workers} workers by {answer.cell.start_method}"
            * bool(answer.cell.workers)
        )
    return f" ({', '.join(filter(None, words))})" * any(words)


def _notes(answers: Iterable[Answer], label: str) -> list[str]:
    return [
        f"{answer.split.name}{': ' * bool(answer.split.name)}{note.removeprefix(label)}"
        for answer in answers
        for note in answer.record.notes
        if note.startswith(label)
    ]


def _speeds(answers: Iterable[Answer]) -> list[str]:
    """Once for each split, though it is timed with and without workers."""
    timed = (answer for answer in answers if _notes([answer], _SPEED))
    return _notes({answer.split: answer for answer in timed}.values(), _SPEED)


def _not_checked(answers: Sequence[Answer], splits: Sequence[Split]) -> list[str]:
    lines = [f"{split.name}: {split.refusal}" for split in splits if split.refusal]
    answered = {
        (answer.split, answer.cell.entry)
        for answer in answers
        if answer.judgement.verdict != "unsupported"
    }
    reasons: dict[str, dict[str, None]] = {}
    for answer in answers:
        verdict, reason, _ = answer.judgement
        skipped = verdict == "unsupported" and (answer.split, answer.cell.entry) not in answered
        if skipped and not reason.startswith(NOT_FOR_THIS_JOB):
            why = f"{answer.split.name}{': ' * bool(answer.split.name)}{reason.splitlines()[0]}"
            reasons.setdefault(why, {})[check_of(answer.cell).topic] = None
    lines += [f"{', '.join(topics)}: {reason}" for reason, topics in reasons.items()]
    if answers and answers[0].cell.request.ranks < 2:
        lines.append("several ranks: add --ranks N")
    return lines + _notes(answers, _NOTES[1])


def _finding(answer: Answer, answers: Sequence[Answer], verbose: bool) -> str:
    verdict, diagnosis, _ = answer.judgement
    check = check_of(answer.cell)
    lines = (diagnosis if verbose else diagnosis.partition("\n\n")[0]).splitlines()
    lines[0] += _place(answer)
    if verdict == "hang":
        lines[0] = f"reading hangs{_place(answer)}, {diagnosis.splitlines()[0].partition(',')[0]}"
        lines[1:1] = stacks.own_frames_of_processes(diagnosis)
    elif verdict in ("error", "crash", "setup-error"):
        lines[1:1] = stacks.own_frames_of_traceback(diagnosis)
    same = (
        other
        for other in answers
        if (other.split, other.cell.entry) == (answer.split, answer.cell.entry)
    )
    alone = any(not other.cell.workers and other.judgement.verdict == "pass" for other in same)
    if alone:
        lines.insert(1, "Evidence: this does not happen without workers")
    if verdict == "hang" and answer.cell.workers and _waits_on_a_lock(answer):
        lines += [f"Fix: {AFTER_A_FORK}", _SPAWN, "Reproducer: lock_held_across_fork"]
    elif check.like and verdict in ("wrong-data", "leak"):
        lines.append(f"Reproducer: {check.like}")
    return "\n".join(lines)


def _waits_on_a_lock(answer: Answer) -> bool:
    """Only then can a fork be to blame. A wait on a socket, or a sleep, has other causes."""
    lines = "\n".join(stacks.own_frames_of_processes(answer.judgement.diagnosis))
    waits_outside = re.search(r"\b(sleep|recv|read|urlopen|connect|get)\(", lines)
    return answer.cell.start_method == "fork" and not waits_outside


def numbered(findings: Sequence[str]) -> str:
    if not findings:
        return "No problem found."
    items = [
        textwrap.indent(text, "   ").replace("   ", f"{n}. ", 1)
        for n, text in enumerate(findings, 1)
    ]
    return "\n\n".join([f"{len(items)} problem{'s' * (len(items) > 1)}", *items])


def listed(title: str, lines: Iterable[str]) -> list[str]:
    items = [
        textwrap.indent(line, "    ").replace("    ", "  - ", 1) for line in dict.fromkeys(lines)
    ]
    return ["\n".join([title, *items])] * bool(items)


def diagnosis(answers: Sequence[Answer], splits: Sequence[Split], verbose: bool) -> str:
    findings, known = {}, []
    for answer in sorted(answers, key=lambda answer: check_of(answer.cell).turn):
        verdict, result = answer.judgement.verdict, answer.result
        if verdict == "pass" and not result["as_expected"]:
            findings[answer.split, answer.cell.entry, verdict] = (
                f"{answer.cell.entry.name} is listed as a known failure, and passes"
            )
        elif verdict in FAILURES and result["as_expected"]:
            known.append(result["headline"])
        elif verdict in (*FAILURES, "setup-error"):
            findings.setdefault(
                (answer.split, answer.cell.entry, verdict), _finding(answer, answers, verbose)
            )
    evidence = [
        note
        for answer in answers
        for note in answer.record.notes
        if not note.startswith((*_NOTES, _SPEED))
    ]
    parts = [
        *listed("Measured", evidence * verbose),
        *listed("Speed", _speeds(answers)),
        *listed("Not checked", _not_checked(answers, splits)),
        *listed("Advice", _notes(answers, _NOTES[0])),
        *listed("Known, from your expectations", known),
        numbered(list(findings.values())),
    ]
    has_more = any(answer.judgement.verdict in ("hang", "error", "crash") for answer in answers)
    return "\n\n".join(
        parts + ["-v shows every frame and the output."] * (has_more and not verbose)
    )
