"""Builds, against a folder of wheels that stands in for the index."""

import os
import zipfile
from pathlib import Path

import pytest

from loadercheck.environments import build, cache, index
from loadercheck.environments.cache import BuildError
from loadercheck.plan import backends, catalogue, options, recipes


def write_wheel(folder, version):
    with zipfile.ZipFile(folder / f"gadget-{version}-py3-none-any.whl", "w") as wheel:
        info = f"gadget-{version}.dist-info"
        wheel.writestr("gadget.py", "")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: gadget\nVersion: {version}\n"
        )
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def offline(command, tmp_path):
    (tmp_path / "wheels").mkdir()
    (tmp_path / "pip.conf").write_text(
        f"[global]\nno-index = yes\nfind-links = {tmp_path}/wheels\n"
    )
    command.add_reproducer(
        "case", "misbehaviour:nothing", 'needs="gadget", timeout=20, memory="1 GiB"'
    )
    return {
        "PIP_CONFIG_FILE": str(tmp_path / "pip.conf"),
        "PIP_FIND_LINKS": str(tmp_path / "wheels"),
        "LOADERCHECK_CACHE": str(tmp_path / "cache"),
        "TRACES": os.devnull,
    }


def test_a_failed_build_says_why_and_the_next_run_recovers(command, offline, tmp_path):
    words = ("case", "--reproducers=own", "--backend=pool", "--workers=0,1", "-n2")
    failed = command.run(*words, **offline)
    assert (failed.status, failed.verdicts) == (1, {"case": "setup-error"})
    assert "gadget" in failed.cells[0]["headline"]

    write_wheel(tmp_path / "wheels", "1.0")
    built = command.run(*words, **offline)
    assert built.status == 0, built.output
    assert [cell["versions"]["gadget"] for cell in built.cells] == ["1.0", "1.0"]

    [name] = [path.name for path in (tmp_path / "cache/environments").iterdir() if path.is_dir()]
    assert name in command("cache", **offline).output
    (tmp_path / "cache" / "not ours").mkdir()
    assert command("cache", "--clear", **offline).status == 0
    assert not (tmp_path / "cache/environments" / name).exists()
    assert (tmp_path / "cache" / "not ours").exists()


def test_what_an_interrupted_build_left_is_built_again(tmp_path):
    entry = tmp_path / "entry"
    entry.mkdir()
    (entry / "half").touch()
    cache.ensure(entry, lambda path: (path / "whole").touch())
    cache.ensure(entry, lambda path: pytest.fail("a ready entry was built again"))
    assert {path.name for path in entry.iterdir()} == {"whole", cache.READY}


def test_pips_settings_reach_uv(monkeypatch):
    monkeypatch.setattr(os, "environ", {"UV_INDEX_URL": "uv's own"})
    pip = {"index-url": "a", "extra-index-url": "b\nc", "find-links": "d e", "cert": "f.pem"}
    variables = index.uv_variables(pip)
    names = ("UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "SSL_CERT_FILE")
    assert [variables[name] for name in names] == ["uv's own", "b c", "d,e", "f.pem"]


def test_a_password_stays_out_of_the_results():
    with pytest.raises(BuildError, match=r"https://\*\*\*\*@index.invalid"):
        index.run("sh", "-c", "echo https://me:secret@index.invalid >&2; false")


@pytest.mark.parametrize(
    ("pip", "variable", "uv_toml", "reachable", "installed_with"),
    [
        ({}, "", False, True, ["--torch-backend=cpu"]),
        ({}, "", False, False, []),
        ({"index-url": "file:///mirror"}, "", False, True, []),
        ({"find-links": "/wheels"}, "", False, True, []),
        ({}, "UV_DEFAULT_INDEX", False, True, []),
        ({}, "", True, True, []),
    ],
)
def test_torch_is_the_cpu_build_unless_the_user_has_a_mirror(
    monkeypatch, tmp_path, pip, variable, uv_toml, reachable, installed_with
):
    installs = []

    def uv(*arguments):
        backend = [one for one in arguments if str(one).startswith("--torch-backend")]
        if backend and not reachable:
            raise BuildError("no route")
        installs.extend([backend] * (arguments[1] == "install"))
        return ""

    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    if variable:
        monkeypatch.setenv(variable, "file:///mirror")
    if uv_toml:
        (tmp_path / "uv").mkdir()
        (tmp_path / "uv/uv.toml").touch()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("LOADERCHECK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(index, "pip_settings", lambda: pip)
    monkeypatch.setattr(index, "uv", uv)
    monkeypatch.setattr(build.pythons, "find", lambda version: version)
    build.get(build.Recipe(tmp_path.name, python="3.11", packages=("torch==2.13.0",)))
    assert installs == [installed_with]


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_an_authority_that_pip_trusts_through_a_variable_reaches_uv(monkeypatch, variable):
    monkeypatch.setattr(os, "environ", {variable: "private.pem", "SSL_CERT_FILE": "public.pem"})
    assert index.uv_variables({})["SSL_CERT_FILE"] == "private.pem"


@pytest.mark.parametrize(
    ("uv_toml", "strategy"),
    [
        ("offline = true", "unsafe-best-match"),
        ('index-strategy = "first-index"', None),
        ('[pip]\nindex-strategy = "first-index"', None),
    ],
)
def test_the_users_index_strategy_stands(monkeypatch, tmp_path, uv_toml, strategy):
    (tmp_path / "uv").mkdir()
    (tmp_path / "uv/uv.toml").write_text(uv_toml)
    monkeypatch.setattr(os, "environ", {"XDG_CONFIG_HOME": str(tmp_path)})
    assert index.uv_variables({}).get("UV_INDEX_STRATEGY") == strategy


def test_a_need_with_no_wheel_for_this_python_gets_the_spare_one(monkeypatch):
    def extra(recipe, python, need, exact):
        if recipe.python is None:
            raise BuildError("no wheel")
        return "folder"

    monkeypatch.setattr(build, "_extra", extra)
    monkeypatch.setattr(build, "_base", lambda recipe: Path(recipe.python))
    recipe = build.Recipe("case", pinned_needs=("gadget==1.0",), spare_python="3.11")
    assert build.get(recipe) == build.Environment("3.11/bin/python", ("folder",))


@pytest.mark.parametrize(
    ("backend", "pin"),
    [("gluon", "mxnet==1.4.1"), ("dgl", "dgl==0.5.0"), ("torch", "torch==1.10.0")],
)
def test_only_an_old_release_gets_an_executable_stack(backend, pin):
    described = backends.load(backend, catalogue.find())
    old, locked = (
        dict(recipes.for_backend(described, (), pins, newest=False).variables)
        for pins in (options.parse_pins([pin]), ())
    )
    assert old["GLIBC_TUNABLES"] == "glibc.rtld.execstack=2"
    assert "GLIBC_TUNABLES" not in locked
