"""The package index, reached as the user has told pip to reach it."""

import ast
import functools
import os
import re
import ssl
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

from packaging.version import InvalidVersion, Version
from uv import find_uv_bin

from ..runtime.lifetime import die_with_parent
from . import cache
from .cache import BuildError

_LONGEST_BUILD = 3600


def run(*command: str | Path, variables: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_LONGEST_BUILD,
            # A build that outlived us would write on after its lock had been released.
            preexec_fn=die_with_parent if sys.platform == "linux" else None,
        )
    except subprocess.TimeoutExpired:
        raise BuildError(f"{Path(command[0]).name} ran for {_LONGEST_BUILD} s") from None
    if done.returncode != 0:
        # Results get published, and an index's address may hold a password.
        reason = re.sub(r"://[^/@\s]+@", "://****@", " ".join(done.stderr.split()))[-3000:]
        raise BuildError(reason or f"{Path(command[0]).name} ended with status {done.returncode}")
    return done.stdout


@functools.cache
def pip_settings() -> dict[str, str]:
    """What `pip install` would use, from its files and its environment variables."""
    lines = run(sys.executable, "-m", "pip", "config", "list").splitlines()
    listed = dict(line.split("=", 1) for line in lines if "=" in line)
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for key, value in listed.items()
        if key.startswith(section)
    }


def uv_variables(pip: dict[str, str]) -> dict[str, str]:
    """pip's settings in uv's terms. What the user has set for uv itself comes first."""
    translated = {
        "UV_INDEX_URL": pip.get("index-url"),
        "UV_EXTRA_INDEX_URL": " ".join(pip.get("extra-index-url", "").split()),
        "UV_FIND_LINKS": ",".join(pip.get("find-links", "").split()),
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "UV_HTTP_TIMEOUT": pip.get("timeout", pip.get("default-timeout", "")).partition(".")[0],
        "SSL_CLIENT_CERT": pip.get("client-cert"),
        "ALL_PROXY": pip.get("proxy"),
        # As pip does: every index counts alike. A variable would override the user's uv.toml.
        "UV_INDEX_STRATEGY": None if _chooses_index_strategy() else "unsafe-best-match",
        "UV_CACHE_DIR": str(cache.section("downloads") / "uv"),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_TLS_CA_STORE": "system,bundled",  # pip trusts both, and uv only the second.
    }
    variables = {name: value for name, value in translated.items() if value} | dict(os.environ)
    return variables | certificate_variables(pip)


def certificate_variables(pip: dict[str, str]) -> dict[str, str]:
    """The authorities that pip was told to trust. It reads two variables through requests."""
    path = pip.get("cert") or os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE")
    if not path:
        return {}
    if os.path.isdir(path):
        return {"SSL_CERT_DIR": path}
    # The file would replace the system's authorities, which pip goes on trusting.
    system = ssl.get_default_verify_paths().capath
    return {"SSL_CERT_FILE": path} | ({"SSL_CERT_DIR": system} if system else {})


def _uv_files() -> list[Path]:
    """The user's and the system's uv.toml."""
    if named := os.getenv("UV_CONFIG_FILE"):
        return [Path(named)]
    folders = [os.getenv("XDG_CONFIG_HOME") or Path.home() / ".config", "/etc"]
    folders += os.getenv("XDG_CONFIG_DIRS", "/etc/xdg").split(":")
    return [file for folder in folders if os.path.exists(file := Path(folder, "uv", "uv.toml"))]


def _chooses_index_strategy() -> bool:
    for file in _uv_files():
        with suppress(OSError, ValueError):  # uv says what is wrong with the file.
            settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            if "index-strategy" in settings or "index-strategy" in settings.get("pip", {}):
                return True
    return False


def has_own_source() -> bool:
    """Whether the user has said where packages come from, to pip or perhaps to uv."""
    return (
        any(re.search("index|find-links", key) for key in pip_settings())
        or any(re.match("UV_.*(INDEX|FIND_LINKS|CONFIG_FILE|TORCH)", name) for name in os.environ)
        or bool(_uv_files())
    )


def uv(*arguments: str | Path) -> str:
    pip = pip_settings()
    if arguments[0] == "pip" and pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        arguments = (*arguments, "--no-index")
    # The user's uv.toml counts. The project in the current folder has no say.
    options = ("--project=/", "--color=never")
    return run(find_uv_bin(), *options, *arguments, variables=uv_variables(pip))


def releases(package: str, pythons: list[str]) -> list[Version]:
    """Every release that the index has for any of these Pythons, oldest first.

    None at all if an index cannot be reached: pip would list only what the others have.
    """
    found = set()
    for python in pythons:
        options = (
            "-vv",
            "--pre",
            "--ignore-requires-python",
            f"--python-version={python}",
            package,
        )
        try:
            listing = run(sys.executable, "-m", "pip", "index", "versions", *options)
        except BuildError:
            continue
        if re.search(
            r"^\s*Could not fetch URL \S+ (connection error|timed out|There was|5\d\d|too many)",
            listing,
            re.M,
        ):
            return []
        for text in listing.partition("Available versions:")[2].partition("\n")[0].split(","):
            try:
                found.add(Version(Version(text).public))
            except InvalidVersion:
                continue
    return sorted(found)
