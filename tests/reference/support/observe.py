"""Look at batches and processes, and wait for events rather than for time to pass."""

import os
import time
import traceback
from contextlib import suppress
from pathlib import Path

# Reached only when a test fails.
PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)


def lists(batches):
    return [batch.tolist() for batch in batches]


def flat(batches):
    return [sample for batch in lists(batches) for sample in batch]


def printed(error):
    """Return what Python shows for `error`, with the notes that it omits before 3.11."""
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    return "\n".join([*lines, *getattr(error, "__notes__", ())])


def alive(pid):
    """A zombie counts as dead only once its other threads, which share its files, are gone."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
        return state not in "ZX" or len(os.listdir(f"/proc/{pid}/task")) > 1
    except (FileNotFoundError, ProcessLookupError):
        return False


def descriptors(pid="self"):
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # The listing's own.
            targets.append(os.readlink(link))
    return targets


def mappings(pid="self"):
    return Path(f"/proc/{pid}/maps").read_text()


def slots(pid="self"):
    """Count the pieces of shared memory by inode, since one may be mapped twice."""
    return len({line.split()[4] for line in mappings(pid).splitlines() if "memfd:loader" in line})


class Log:
    """Numbers that any process can append to."""

    def __init__(self, path):
        self.path = path
        path.touch()

    def add(self, number):
        with self.path.open("a") as file:
            file.write(f"{number}\n")
        return number

    def add_pid(self, _):
        return self.add(os.getpid())

    def read(self):
        return [int(line) for line in self.path.read_text().split()]


def skipping_errors(loader, most=50):
    """Each batch as a list, or the type of the error that came in its place."""
    batches, outcomes = iter(loader), []
    for _ in range(most):
        try:
            outcomes.append(next(batches).tolist())
        except StopIteration:
            return outcomes
        except Exception as error:
            outcomes.append(type(error))
    raise AssertionError("the loop does not end")
