"""A diagnosis in words: what was not checked, advice, and last the findings."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from ..report import stacks
from ..user.workers import NOT_FOR_THIS_JOB
from ..verdicts import FAILURES
from .dataset import ORDER, Answer, Split

AFTER_A_FORK = "If a lock or thread pool was in use at the fork, make it in the worker, or spawn."
_NOTES = ("Advice: ", "Not checked: ")
_SPAWN = '    DataLoader(..., multiprocessing_context="spawn")'
_TOPICS = {
    "shares_no_offset": "shared handles",
    "survives_spawn": "spawn",
    "finishes": "loading",
    "draws_differ": "random draws",
    "memory_level": "memory",
    "not_copied_on_read": "copies on read",
    "sampler_covers": "the sampler",
    "same_with_workers": "samples in workers",
    "stream_divided": "rows among workers",
    "ranks_divided": "rows among ranks",
    "ranks_in_step": "steps on ranks",
    "ranks_draw_apart": "draws on ranks",
}
# The reproducer that shows each check's fault on its own.
_LIKE = {
    "shares_no_offset": "recordio_in_workers",
    "draws_differ": "held_generator_copied, numpy_seed_shared, draws_repeat_each_epoch",
    "memory_level": "worker_memory_grows",
    "not_copied_on_read": "list_copied_on_read",
    "stream_divided": "stream_repeated_per_worker, split_after_shuffle",
    "ranks_divided": "unseeded_ranks_overlap",
    "ranks_in_step": "ranks_take_uneven_steps",
}


def progress(target: str, event: Split | Answer) -> str:
    if isinstance(event, Split):
        own = f", num_workers={event.workers}" * (event.workers is not None)
        return f"Checking {target}{event.name}: {event.summary}{own}" * (not event.refusal)
    verdict, diagnosis, _ = event.judgement
    if verdict == "unsupported":
        return ""
    word = {"pass": "ok", "setup-error": "failed"}.get(verdict, "PROBLEM")
    if verdict == "pass" and (
        note := re.search("|".join(f"^{one}" for one in _NOTES), diagnosis, re.M)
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
        f"{one.split.name}{': ' * bool(one.split.name)}{note.removeprefix(label)}"
        for one in answers
        for note in one.record.notes
        if note.startswith(label)
    ]


def _not_checked(answers: Sequence[Answer], splits: Sequence[Split]) -> list[str]:
    lines = [f"{split.name}: {split.refusal}" for split in splits if split.refusal]
    answered = {
        (one.split, one.cell.entry) for one in answers if one.judgement.verdict != "unsupported"
    }
    reasons: dict[str, dict[str, None]] = {}
    for one in answers:
        verdict, reason, _ = one.judgement
        skipped = verdict == "unsupported" and (one.split, one.cell.entry) not in answered
        if skipped and not reason.startswith(NOT_FOR_THIS_JOB):
            name = one.cell.entry.name.removeprefix("dataset_")
            why = f"{one.split.name}{': ' * bool(one.split.name)}{reason.splitlines()[0]}"
            reasons.setdefault(why, {})[_TOPICS[name]] = None
    lines += [f"{', '.join(topics)}: {reason}" for reason, topics in reasons.items()]
    if answers and answers[0].cell.request.ranks < 2:
        lines.append("several ranks: add --ranks N")
    return lines + _notes(answers, _NOTES[1])


def _finding(answer: Answer, answers: Sequence[Answer], verbose: bool) -> str:
    verdict, diagnosis, _ = answer.judgement
    check = answer.cell.entry.name.removeprefix("dataset_")
    lines = (diagnosis if verbose else diagnosis.partition("\n\n")[0]).splitlines()
    lines[0] += _place(answer)
    if verdict == "hang":
        lines[0] = f"reading hangs{_place(answer)}, {diagnosis.splitlines()[0].partition(',')[0]}"
        lines[1:1] = stacks.own_frames_of_processes(diagnosis)
    elif verdict in ("error", "crash", "setup-error"):
        lines[1:1] = stacks.own_frames_of_traceback(diagnosis)
    same = (
        one for one in answers if (one.split, one.cell.entry) == (answer.split, answer.cell.entry)
    )
    alone = any(not one.cell.workers and one.judgement.verdict == "pass" for one in same)
    if alone:
        lines.insert(1, "Evidence: this does not happen without workers")
    if verdict == "hang" and answer.cell.workers:
        lines += [f"Fix: {AFTER_A_FORK}", _SPAWN, "Reproducer: lock_held_across_fork"]
    elif check in _LIKE and verdict in ("wrong-data", "leak"):
        lines.append(f"Reproducer: {_LIKE[check]}")
    return "\n".join(lines)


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
    for one in sorted(
        answers, key=lambda one: ORDER.index(one.cell.entry.name.removeprefix("dataset_"))
    ):
        verdict, result = one.judgement.verdict, one.result
        if verdict == "pass" and not result["as_expected"]:
            findings[one.split, one.cell.entry, verdict] = (
                f"{one.cell.entry.name} is listed as a known failure, and passes"
            )
        elif verdict in FAILURES and result["as_expected"]:
            known.append(result["headline"])
        elif verdict in (*FAILURES, "setup-error"):
            findings.setdefault(
                (one.split, one.cell.entry, verdict), _finding(one, answers, verbose)
            )
    evidence = [note for one in answers for note in one.record.notes if not note.startswith(_NOTES)]
    parts = [
        *listed("Measured", evidence * verbose),
        *listed("Not checked", _not_checked(answers, splits)),
        *listed("Advice", _notes(answers, _NOTES[0])),
        *listed("Known, from your expectations", known),
        numbered(list(findings.values())),
    ]
    has_more = any(one.judgement.verdict in ("hang", "error", "crash") for one in answers)
    return "\n\n".join(
        parts + ["-v shows every frame and the output."] * (has_more and not verbose)
    )
