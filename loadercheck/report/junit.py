"""JUnit XML, in which an expected failure is skipped, as pytest has it."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..run.results import CellResult, Results
from . import cells, shards
from .text import printable

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(results: Results) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="loadercheck")
    suite.extend(map(_case, results["cells"]))
    for gap in map(printable, shards.gaps(results)):
        case = SubElement(suite, "testcase", classname="loadercheck", name=gap, time="0")
        SubElement(case, "error", type="incomplete", message=gap)
    for element in (root, suite):
        element.set("tests", str(len(suite)))
        element.set("time", f"{results['run']['seconds']:.3f}")
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    del root.attrib["skipped"]  # The schema has it only on a suite.
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _case(cell: CellResult) -> Element:
    case = Element(
        "testcase",
        classname=printable(cell["reproducer"]),
        name=printable(cells.name(cell)),
        time=f"{cell['seconds']:.3f}",
    )
    verdict = cell["verdict"]
    if not cell["as_expected"]:
        tag, message = "error" if verdict == "setup-error" else "failure", cells.surprise(cell)
    elif verdict == "pass":
        return case
    else:
        known = ", as expected" * (verdict != "unsupported")
        known += f" ({cells.upstream(cell)})" if cells.upstream(cell) else ""
        tag, message = "skipped", f"{verdict}{known}: {cell['headline']}"
    SubElement(case, tag, type=verdict, message=printable(message)).text = printable(cell["detail"])
    return case
