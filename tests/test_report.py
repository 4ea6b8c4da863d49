"""`loadercheck report`, and the files that it and `run` write."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from loadercheck.cli import main

EVERY_OUTPUT = ("--html", "o.html", "--junit", "o.xml", "--markdown", "o.md", "--json", "o.json")


def cell(verdict="pass", expected=None, **more):
    """Only the fields that the format requires."""
    return {
        "reproducer": "stall",
        "backend": "pool",
        "versions": {"numpy": "2.1"},
        "workers": 2,
        "start_method": "fork",
        "verdict": verdict,
        "expected": expected or verdict,
        "detail": "",
        "seconds": 1,
        "peak_bytes": 1024,
    } | more


def document(*cells, **run):
    return json.dumps({"format": 1, "run": run, "cells": cells})


def save(name, *cells, **run):
    Path(name).write_text(document(*cells, **run))
    return name


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def report(*arguments):
        status = main(["report", *arguments])
        return status, *capsys.readouterr()

    return report


def written(name):
    return Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("cells", "run", "status"),
    [
        ([cell(), cell("hang"), cell("unsupported")], {}, 0),
        ([cell("hang", "pass")], {}, 1),
        ([cell("pass", "hang")], {}, 1),
        ([cell("hang", as_expected=False)], {}, 1),
        ([cell("hang", "pass", as_expected=True)], {}, 1),
        ([cell("setup-error")], {}, 1),
        ([cell("unsupported")], {}, 1),
        ([], {}, 1),
        ([cell()], {"interrupted": True}, 1),
        ([cell()], {"missing": ["reproducers/stall.py::pool-4-fork"]}, 1),
    ],
)
def test_the_status_is_a_runs_and_every_output_agrees(report, cells, run, status):
    assert report(save("a.json", *cells, **run), *EVERY_OUTPUT)[0] == status
    assert report("o.json")[0] == status
    for name in ("o.html", "o.md"):
        assert ("every verdict is as expected" in written(name).lower()) == (status == 0)
    suite = ElementTree.parse("o.xml").getroot()
    assert (suite.get("failures") == suite.get("errors") == "0") == (status == 0)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (document(cell())[:-20], "cut short"),
        ("<testsuites/>", "not a results file"),
        ("[" * 100_000, "not a results file"),
        ("[]", "no format number"),
        ('{"format": true, "cells": []}', "no format number"),
        ('{"format": 1, "reproducers": []}', "no list of cells"),
        ('{"format": 2}', "format 2, and this version reads format 1: upgrade"),
        (document(3), "cell 1 is not a JSON object"),
        (document(cell(), {"reproducer": "stall"}), "cell 2 has no backend"),
        (document(cell("fine")), "'fine', which is not a verdict"),
        (document(cell(workers="2")), 'workers cannot be "2"'),
        (document(cell(seconds=float("nan"))), "seconds cannot be NaN"),
        (document(cell(memory=[[1]])), "memory cannot be"),
        (document(cell(series=[{"values": 1}])), "series cannot be"),
        (document(cell(), missing=3), "missing cannot be 3"),
    ],
    ids=lambda text: text[:24],
)
@pytest.mark.parametrize("role", [[], ["--baseline"]])
def test_a_bad_file_is_named_in_one_line_and_nothing_is_written(report, content, words, role):
    Path("bad.json").write_text(content)
    status, _, error = report(save("good.json", cell()), *role, "bad.json", *EVERY_OUTPUT)
    assert (status, error.count("\n")) == (2, 1)
    assert "bad.json" in error
    assert words in error
    assert not list(Path().glob("o.*"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_has_saved_again_is_read(report, encoding):
    Path("a.json").write_text(document(cell()), encoding=encoding)
    assert report("a.json")[0] == 0


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["absent.json"],
        ["a.json", "--json", "./a.json"],
        ["a.json", "--baseline", "b.json", "--json", "b.json"],
        ["--html", "a.json", "b.json"],
        ["a.json", "--html", "same", "--junit", "same"],
        ["a.json", "--html", "."],
        ["a.json", "--html", "b.json/page.html"],
    ],
)
def test_a_wrong_call_loses_nothing(report, arguments):
    before = {Path(name): written(name) for name in (save("a.json", cell()), save("b.json"))}
    status, _, error = report(*arguments)
    assert (status, error.count("\n")) == (2, 1)
    assert {path: written(path) for path in Path().iterdir()} == before


def test_shards_merge_and_keep_what_is_not_a_copy(report):
    save("a.json", cell(added_later=7), cell("hang", "pass", workers=4), seconds=2)
    save("b.json", cell(added_later=7), cell(workers=4), cell(backend="torch"), seconds=3)
    assert report("a.json", "b.json", "--json", "o.json")[0] == 1
    merged = json.loads(written("o.json"))
    assert [one["verdict"] for one in merged["cells"]] == ["pass", "hang", "pass", "pass"]
    assert (merged["cells"][0]["added_later"], merged["run"]["seconds"]) == (7, 5)


def test_a_missing_shard_is_shown_everywhere(report):
    save("pool.json", cell(), missing=["reproducers/stall.py::pool-4-fork"])
    Path("dgl.json").write_text("{")
    status, output, _ = report("--expect", "pool.json", "torch.json", "dgl.json", *EVERY_OUTPUT)
    assert status == 1
    for text in (output, report("o.json")[1], *map(written, ["o.html", "o.xml", "o.md"])):
        assert "missing shard torch: cannot read" in text
        assert "missing shard dgl: dgl.json is cut short" in text
        assert "missing cell reproducers/stall.py::pool-4-fork" in text


def test_a_report_is_written_when_every_shard_is_missing(report):
    assert report("--expect", "torch.json", *EVERY_OUTPUT)[0] == 1
    assert "missing shard torch" in written("o.html")


def test_the_baseline_shows_what_changed(report):
    save("old.json", cell(), cell("hang", newest=True), cell(workers=4), cell(workers=8))
    fixed = cell("pass", "hang", newest=True, versions={"numpy": "2.2"})
    save("new.json", cell(seconds=9), fixed, cell("leak", workers=4), cell(workers=0))
    output = report("new.json", "--baseline", "old.json", *EVERY_OUTPUT)[1]
    for text in (output, written("o.html"), written("o.md")):
        assert "2 changed, 1 new, 1 gone" in text
        assert "fork, newest: was hang, now unexpected pass (numpy 2.1 to 2.2)" in text
        assert "4 workers, fork: was pass, now leak" in text
        assert "8 workers, fork: gone, was pass" in text
    assert "0 changed, 0 new, 0 gone" in report("new.json", "--baseline", "o.json")[1]


def test_junit_tells_the_outcomes_apart(report):
    outcomes = [("pass",), ("hang",), ("unsupported",), ("leak", "pass"), ("setup-error", "pass")]
    cells = [cell(*one, workers=n, detail=f"why\n{n}") for n, one in enumerate(outcomes)]
    report(save("a.json", *cells), "--junit", "o.xml")
    suite = ElementTree.parse("o.xml").find("testsuite")
    tags = [[child.tag for child in case] for case in suite]
    assert tags == [[], ["skipped"], ["skipped"], ["failure"], ["error"]]
    assert [suite.get(n) for n in ("tests", "skipped", "failures", "errors")] == list("5211")
    assert "skipped" not in ElementTree.parse("o.xml").getroot().attrib
    failure = suite.find("testcase/failure")
    assert (failure.get("message"), failure.text) == ("expected pass, got leak: why", "why\n3")


def test_the_markdown_matrix_has_a_square_for_each_reproducer_and_backend(report):
    cells = [
        cell(workers=0, reports=["https://example.org/a(1)"]),
        cell("hang"),
        cell(backend="gluon"),
        cell("error", backend="gluon", pins={"mxnet": "1.4.1"}),
        cell("unsupported", reproducer="lost_batch"),
        cell("leak", "pass", reproducer="lost_batch", backend="torch"),
    ]
    report(save("a.json", *cells), "--markdown", "o.md")
    assert [line for line in written("o.md").splitlines() if line.startswith("|")] == [
        "| reproducer | pool | gluon | torch |",
        "| --- | :-: | :-: | :-: |",
        "| lost_batch | n/a |  | **✗ leak** |",
        "| [stall](https://example.org/a%281%29) | hang | ✓, error (mxnet 1.4.1) |  |",
    ]


def test_every_report_tells_bugs_documented_and_unreported_failures_apart(report):
    labels = ("bug", "documented", "unreported")
    known = [{"signature": "x", "upstream": label, "url": "", "note": ""} for label in labels]
    cells = [cell("hang", backend=one["upstream"][0], known=one) for one in known]
    output = report(save("a.json", *cells), *EVERY_OUTPUT)[1]
    assert "hang:bug  hang:documented  hang:unreported" in output
    assert "| hang: bug | hang: documented | hang: unreported |" in written("o.md")
    for label in labels:
        assert f"hang, as expected ({label})" in written("o.xml")


def test_a_square_shows_what_was_unsupported_and_what_we_set(report):
    ours = {"settings": ["in_order=True"], "workarounds": ["we hold a lock"]}
    cells = [cell("unsupported", workers=0), cell(**ours), cell(backend="torch")]
    output = report(save("a.json", *cells), *EVERY_OUTPUT)[1]
    assert "-@0 pass@2 [in_order=True]" in output
    assert "| stall | ✓, n/a *in_order=True* | ✓ |" in written("o.md")
    for text in (output, written("o.md"), written("o.html")):
        assert re.search("pool(:|&#58;) we hold a lock", text)


def test_the_summary_of_a_very_red_run_fits_a_job_summary(report):
    cells = [cell("error", "pass", workers=n, detail="x" * 1000) for n in range(5000)]
    report(save("a.json", *cells), "--markdown", "o.md")
    assert "and 4,950 more" in written("o.md")
    assert Path("o.md").stat().st_size < 2**20


def test_a_backends_output_stays_text(report):
    odd = "<b>]]>|`` *x* \x00\x1b[2J\r\u202e\ud800\uffff"
    shown = r"<b>]]>|`` *x* \x00\x1b[2J\r\u202e\ud800\uffff"
    one = cell("error", "pass", backend=f"{odd}\n# forged", detail=odd, pins={odd: odd})
    output = report(save("a.json", one, missing=[odd], platform=odd), *EVERY_OUTPUT)[1]
    for text in (output, *map(written, ["o.html", "o.xml", "o.md"])):
        assert not re.search("[\x00\x1b\r\u202e\uffff]", text)
    assert shown in output
    assert ElementTree.parse("o.xml").find(".//failure").text == shown
    assert "<b>" not in written("o.html")
    outside_code = re.sub("``` .* ```", "", written("o.md"))
    assert not re.search(r"<b>|\*x\*|\n# forged", outside_code)
    assert {row.count("|") for row in outside_code.splitlines() if row.startswith("|")} == {3}
    assert json.loads(written("o.json"))["cells"][0]["detail"] == odd


def test_a_real_run_writes_what_its_results_file_gives_again(report):
    run = [sys.executable, "-m", "loadercheck", "run", "early_pool_termination"]
    run += ["--backend", "reference,faulty", "--json=r.json", "--junit=r.xml", "--html=r.html"]
    subprocess.run(run, check=True)
    assert report("r.json", *EVERY_OUTPUT)[0] == 0
    assert "the loader is closed" in written("r.xml")
    for suffix in ("json", "xml", "html"):
        assert written(f"o.{suffix}") == written(f"r.{suffix}")
