"""Runs first in every Python process of a watched job, and tells `watch` what only it can see.

It adds no thread, signal handler or descriptor, and imports nothing that a job's own module of the
same name could be hidden by. Whatever goes wrong here, the job does not notice.
"""

import atexit
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

BOOT = os.path.dirname(os.path.abspath(__file__))
PR_SET_PTRACER = 0x59616D61


def tell(event, text=""):  # type: (str, object) -> None
    """Write a line to the pipe of `watch`, unless that is full or has gone."""
    try:
        if os.readlink(PIPE) == PIPE_NAME:  # The pid in the path may be another's by now.
            pipe = os.open(PIPE, os.O_RDWR | os.O_NONBLOCK)  # As a reader too: no SIGPIPE.
            try:
                line = " ".join([event, str(text).partition("\n")[0][:900]])
                os.write(pipe, line.encode("utf-8", "replace") + b"\n")
            finally:
                os.close(pipe)
    except Exception:
        pass


def report_events():  # type: () -> None
    seen = set()
    told_at = {"importing": 0.0, "writing": 0.0}

    def tell_now_and_then(event):  # type: (str) -> None
        if time.monotonic() > told_at[event] + 0.2:
            told_at[event] = time.monotonic()
            tell(event, os.getpid())

    def audit(event, arguments):  # type: (str, tuple[Any, ...]) -> None
        if event == "import" and arguments[0] not in seen:
            seen.add(arguments[0])
            if arguments[0] == "tqdm":
                tell("uses", "tqdm")
            tell_now_and_then("importing")
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            path = arguments[0]
            if isinstance(path, str) and not path.startswith(("/dev/", "/proc/")):
                tell_now_and_then("writing")
        elif event == "sys.excepthook":
            tell("uncaught", type(arguments[2]).__name__)
            tell("message", arguments[2])

    sys.addaudithook(audit)
    atexit.register(lambda: tell("exiting", os.getpid()))


def report_shm_files():  # type: () -> None
    path = os.path.join(BOOT, os.pardir, os.pardir, "runtime", "shm_trace.py")
    shm_trace = type(os)("shm_trace")
    with open(path, "rb") as source:
        exec(compile(source.read(), path, "exec"), vars(shm_trace))
    shm_trace.on_new_file(lambda path: tell("shm", path))


def allow_stacks():  # type: () -> None
    """Yama lets only an ancestor read a process, and py-spy is another child of `watch`."""
    with open("/proc/sys/kernel/yama/ptrace_scope") as scope:
        if scope.read().strip() != "1":
            return
    import ctypes

    prctl, watch = ctypes.CDLL(None).prctl, int(PIPE.split("/")[2])
    prctl(PR_SET_PTRACER, watch, 0, 0, 0)
    os.register_at_fork(after_in_child=lambda: prctl(PR_SET_PTRACER, watch, 0, 0, 0))


PIPE, _, PIPE_NAME = os.environ.get("LOADERCHECK_WATCH", "").partition(" ")
for install in (report_events, report_shm_files, allow_stacks):
    try:  # noqa: SIM105
        install()
    except Exception:  # Such as a Python that is too old for audit hooks.
        pass

# The job gets its own search path, and the sitecustomize that this file has hidden.
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != BOOT]
this_module = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    sys.modules["sitecustomize"] = this_module
    if "sitecustomize" not in str(error):
        raise
