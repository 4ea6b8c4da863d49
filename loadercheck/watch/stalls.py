"""From a snapshot of a job to its stall, by following who waits for whom. Pure functions.

A whole job is never idle: loggers write, launchers poll, and NCCL spins. So we ask whether a main
thread gets on, and if not, whether anything could still end its wait.
"""

import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from .snapshot import Process, Thread

STALL_SECONDS = 15
LONG_SECONDS = 300  # A timeout that is further away than this is not waited for.
_TORCH_POLLS_EVERY = 5  # With `timeout=` it waits once, for that long, and then raises.
_STANDARD_LIBRARY = re.compile(r"^<frozen |/lib(64)?/python3[\d.]*t?/(?!(site|dist)-packages/)")
_WAITS_FOR_A_BATCH = "_try_get_data"
# Library code that polls for as long as nothing arrives, and so never wakes anyone.
_POLLS_FOR_EVER = re.compile(
    rf"/(torch|torchdata)/.*:({_WAITS_FOR_A_BATCH}|_worker_loop|_pin_memory_loop|_invoke_run)$"
    r"|/tqdm/_monitor.py:|/tensorboard/.*/event_file_writer.py:|/pool.py:_handle_workers$"
)
_COLLECTIVE = re.compile(r"/torch/(distributed/distributed_c10d|nn/parallel/|autograd/)")
# A handler for one of these is how a program arranges to be woken.
_ALARMS = {signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGCONT, signal.SIGIO}
_NOTICES = {signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}


@dataclass(frozen=True)
class Stall:
    job: Sequence[Process]
    waiters: Sequence[Process]  # Those that do not get on.
    seconds: float
    deadlock: bool = False  # Nothing can end their waits.
    hopeless: bool = False  # A deadlock, and nothing else in the job does any work.

    @property
    def blocked(self) -> bool:
        """Whether they only wait. A long step, a sleep or a loop that polls may be meant."""
        at_work = any(_may_be_at_work(process) for process in self.waiters)
        # A loader that polls for the batch of a dead worker does so in vain.
        in_vain = self.failed_child and any(calls(each.main, "__next__") for each in self.waiters)
        return self.deadlock or bool(in_vain) or not at_work

    @property
    def failed_child(self) -> Process | None:
        """One that has died, and that its parent has not noticed."""
        pids = {waiter.pid for waiter in self.waiters}
        failed = (child for child in self.job if child.exit_status and child.parent in pids)
        return next(failed, None)


def find(job: Sequence[Process], least: float = STALL_SECONDS) -> Stall | None:
    """The stall that has lasted for `least` seconds."""
    living = [process for process in job if process.exit_status is None and not process.is_service]
    return (
        _for_dead_workers(job, living, least)
        or _of_the_whole_job(job, living, least)
        or _for_a_batch(job, living, least)
    )


def _for_dead_workers(job: Sequence[Process], living: list[Process], least: float) -> Stall | None:
    """A process waits for its workers, and one of them can never run again."""
    for process in reversed(living):
        workers = workers_of(process, job)
        dead = [worker for worker in workers if is_dead(worker) and worker.unwoken >= least]
        rest_wait = all(_is_endless(thread) for worker in workers for thread in worker.threads)
        if dead and rest_wait and _waits_for_workers(process) and process.waiting >= least:
            seconds = min(process.waiting, *(worker.unwoken for worker in dead))
            if process.handles & _ALARMS:
                return Stall(job, [*workers, process], seconds)
            own = [process, *below(process, job)]
            others = [other for other in living if other not in own]
            hopeless = all(other.stalled >= least for other in others if not _is_worker(other))
            # One of its own threads or helpers may be writing a checkpoint.
            hopeless &= all(member.unhelped >= least for member in own)
            hopeless &= all(member.main.wait.kind != "running" for member in own)
            hopeless &= all(_is_held_up(other) for other in others)
            waiters = [*workers, process, *(other for other in others if other.stalled >= least)]
            return Stall(job, waiters, seconds, deadlock=True, hopeless=hopeless)
    return None


def _of_the_whole_job(job: Sequence[Process], living: list[Process], least: float) -> Stall | None:
    pids = {process.pid for process in job}
    ranks = [process for process in living if process.rank is not None]
    tops = [process for process in living if process.parent not in pids]
    if ranks and not any(has_own_code(top) for top in tops if top not in ranks):
        tops = ranks  # Their launcher polls them for ever.
    waiters = [waiter for top in tops for waiter in _waited_for(top, job)]
    if not waiters or any(waiter.stalled < least for waiter in waiters):
        return None
    deadlock = all(map(_cannot_wake, living)) or _ranks_wait_for_each_other(ranks, job)
    seconds = min(waiter.stalled for waiter in waiters)
    return Stall(job, waiters, seconds, deadlock, hopeless=deadlock)


def _for_a_batch(job: Sequence[Process], living: list[Process], least: float) -> Stall | None:
    """A loader delivers nothing, while something else in the job goes on."""
    for process in filter(_waits_for_a_batch, living):
        waiters = _waited_for(process, job)
        seconds = min(waiter.stalled for waiter in waiters)
        if seconds >= least:
            return Stall(job, waiters, seconds)
    return None


def below(process: Process, job: Sequence[Process]) -> list[Process]:
    """Its living descendants, without Python's own helpers."""
    found = []
    for child in (other for other in job if other.parent == process.pid):
        if child.exit_status is None and not child.is_service:
            found.append(child)
        found += below(child, job)
    return found


def workers_of(process: Process, job: Sequence[Process]) -> list[Process]:
    """Those that could end its wait. Lightning's first rank is the parent of the others."""
    descendants = below(process, job)
    for rank in [other for other in descendants if other.rank is not None]:
        descendants = [other for other in descendants if other not in (rank, *below(rank, job))]
    if _waits_for_a_batch(process):
        workers = [other for other in descendants if calls(other.main, "_worker_loop")]
        return [member for worker in workers for member in (worker, *below(worker, job))] or (
            descendants
        )
    return descendants


def _waited_for(process: Process, job: Sequence[Process]) -> list[Process]:
    if process.main.wait.kind == "outside" and not process.main.wait.timed:
        return [process]
    return [*(workers_of if _waits_for_a_batch(process) else below)(process, job), process]


def _caller(thread: Thread) -> str:
    """FILE:FUNCTION of the code that asked Python's library to wait."""
    for frame in thread.stack:
        if not _STANDARD_LIBRARY.search(frame.file) or frame.function == "_handle_workers":
            return f"{frame.file}:{frame.function}"
    return ""


def calls(thread: Thread, function: str) -> bool:
    return any(frame.function == function for frame in thread.stack)


def has_own_code(process: Process) -> bool:
    """A launcher's only frame of that kind is its console script."""
    return any(frame.is_users and "/bin/" not in frame.file for frame in process.main.stack)


def _is_worker(process: Process) -> bool:
    return calls(process.main, "_bootstrap")


def _waits_for_a_batch(process: Process) -> bool:
    return _caller(process.main).endswith(_WAITS_FOR_A_BATCH)


def in_a_pool(process: Process) -> bool:
    return any(frame.file.endswith("multiprocessing/pool.py") for frame in process.main.stack[:4])


def _waits_for_workers(process: Process) -> bool:
    for_a_child = process.main.wait.kind == "inside" or in_a_pool(process)
    return _is_endless(process.main) and (for_a_child or _waits_for_a_batch(process))


def _is_endless(thread: Thread) -> bool:
    """Whether it will wait until something else in the job acts."""
    wait, caller = thread.wait, _caller(thread)
    if _hands_out_descriptors(thread):
        return True
    if not wait.timed:
        return wait.kind in ("lock", "inside")
    if caller.endswith(_WAITS_FOR_A_BATCH):
        timeouts = (frame for frame in thread.stack if frame.function == _WAITS_FOR_A_BATCH)
        return dict(next(timeouts).variables).get("timeout") in ("5", f"{_TORCH_POLLS_EVERY}.0")
    return bool(_POLLS_FOR_EVER.search(caller))


def _hands_out_descriptors(thread: Thread) -> bool:
    """A worker that has sent a tensor listens on a socket, for its parent alone."""
    return any(
        frame.function == "_serve" and frame.file.endswith("/resource_sharer.py")
        for frame in thread.stack
    )


def _expects_a_signal(process: Process) -> bool:
    # Workers inherit handlers for a notice to stop, and trainers install them, but neither then
    # waits for one.
    in_a_loader = _is_worker(process) or _POLLS_FOR_EVER.search(_caller(process.main))
    return bool(process.handles & (_ALARMS if in_a_loader else _ALARMS | _NOTICES))


def is_dead(process: Process) -> bool:
    """Each of its threads waits for a lock that only another of them could release."""
    main = process.main.wait
    threads = [thread for thread in process.threads if not _hands_out_descriptors(thread)]
    on_locks = all(thread.wait.kind == "lock" and _is_endless(thread) for thread in threads)
    return on_locks and not main.timed and not _expects_a_signal(process)


def _cannot_wake(process: Process) -> bool:
    return all(map(_is_endless, process.threads)) and not _expects_a_signal(process)


def _is_held_up(process: Process) -> bool:
    """Whether it only waits for the rest. A rank can do so by spinning, as NCCL does."""
    return _is_endless(process.main) or process.rank is not None


def in_a_collective(process: Process) -> bool:
    return bool(process.main.stack and _COLLECTIVE.search(process.main.stack[0].file))


def _ranks_wait_for_each_other(ranks: list[Process], job: Sequence[Process]) -> bool:
    """Every rank is here and sleeps in a collective, and they are not all in the same one."""
    if not ranks or any(rank.world_size != len(ranks) for rank in ranks):
        return False
    asleep = all(in_a_collective(rank) and rank.main.wait.kind == "lock" for rank in ranks)
    threads = [thread for rank in ranks for thread in rank.threads]
    on_a_device = any(thread.wait.what.startswith("/dev/") for thread in threads)
    # The error that a short timeout raises may be one that the job handles.
    gives_up_soon = any(
        (thread.wait.seconds_left or LONG_SECONDS) < LONG_SECONDS
        for thread in threads
        if thread.name == "pt_gloo_runloop"
    )
    places = {tuple(frame[:2] for frame in rank.main.stack) for rank in ranks}
    return asleep and len(places) > 1 and not (on_a_device or gives_up_soon)


def _may_be_at_work(process: Process) -> bool:
    wait = process.main.wait
    if _is_endless(process.main):
        return False
    if wait.kind == "sleep":
        return (wait.seconds_left or 0) < LONG_SECONDS
    if wait.kind == "running":
        return process.rank is None
    return wait.timed and wait.kind != "outside" and process.unwoken < process.stalled / 2
