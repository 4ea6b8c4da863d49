"""`run --dataset`: the checks, answered as a diagnosis and not as a test run."""

import argparse
import signal
from datetime import UTC, datetime

from ..plan import options
from ..plan.options import Request
from ..report import outputs, shards
from ..report.text import printable
from ..run.results import FORMAT, Results, run_since
from . import text
from .declare import Split
from .examination import Answer, Examination


def main(arguments: argparse.Namespace, request: Request) -> int:
    files = outputs.asked_for(arguments, options.WRITING)

    def show(event: Split | Answer) -> None:
        if line := text.progress(request.dataset, event):
            print(printable(line), flush=True)

    examination, started, interrupted = Examination(request, show), datetime.now(UTC), False
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So the answers so far are kept.
    try:
        examination.run()
    except KeyboardInterrupt:
        interrupted = True
    answers = examination.answers
    run = run_since(started, request.seed, interrupted, [])
    results = Results(format=FORMAT, run=run, cells=[answer.result for answer in answers])
    said = text.diagnosis(answers, examination.splits, arguments.verbose)
    if shards.gaps(results):
        ending = (
            "Interrupted before the last check." if interrupted else "Nothing could be checked."
        )
        said = f"{said.removesuffix(text.numbered([])).rstrip()}\n\n{ending}"
    print(printable(f"\n{said}"))
    outputs.write_all(files, results)
    return int(not shards.is_green(results))
