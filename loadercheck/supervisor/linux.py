"""The system calls that keep a cell's processes and shared memory together."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_PR_SET_CHILD_SUBREAPER = 36
_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_REC, _MS_SLAVE = 0x4000, 0x80000
_MNT_DETACH = 2


def _checked(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def adopt_orphans() -> None:
    """Have a process that loses its parent stay below us, even after `setsid`."""
    _checked(_libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))


def isolate_shm() -> bool:
    """Give this process and its descendants an empty /dev/shm, if the kernel lets us."""
    # Some systems grant the namespace and refuse the mount, and there is no way back out.
    probe = os.fork()
    if probe == 0:
        try:
            _mount_shm()
        except OSError:
            os._exit(1)
        os._exit(0)
    if os.waitpid(probe, 0)[1] != 0:
        return False
    _mount_shm()
    return True


def _mount_shm() -> None:
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(_CLONE_NEWNS) != 0:
        _checked(_libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNS))
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    # First, so that the new mount is seen by nobody else.
    _checked(_libc.mount(None, b"/", None, _MS_REC | _MS_SLAVE, None))
    _mount_empty_shm()


def renew_shm() -> None:
    """Replace the /dev/shm of `isolate_shm` with an empty one."""
    _checked(_libc.umount2(b"/dev/shm", _MNT_DETACH))
    _mount_empty_shm()


def _mount_empty_shm() -> None:
    shared = os.statvfs("/dev/shm")
    options = f"size={shared.f_blocks * shared.f_frsize},mode=1777".encode()
    _checked(_libc.mount(b"tmpfs", b"/dev/shm", b"tmpfs", 0, options))
