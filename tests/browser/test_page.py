"""The page, as a reader uses it."""

import re

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

MIB = 2**20


def cell(reproducer, backend, verdict="pass", expected=None, workers=2, **more):
    return {
        "reproducer": reproducer,
        "backend": backend,
        "versions": {"numpy": "2.1"},
        "workers": workers,
        "start_method": "fork",
        "verdict": verdict,
        "expected": expected or verdict,
        "detail": "",
        "seconds": 0.5,
        "peak_bytes": 30 * MIB,
    } | more


LEAK = cell(
    *("growth", "torch", "leak"),
    kind="leaks",
    reports=["https://example.org/issues/1"],
    detail='descriptors grew\n  File "team.py", line 3 in _wait',
    command="loadercheck run growth --backend torch",
    budget_bytes=80 * MIB,
    limit_bytes=100 * MIB,
    memory=[[0, 10 * MIB], [1, 50 * MIB]],
    series=[{"process": "the parent", "signal": "descriptors", "values": [13, 21, 29]}],
)
CELLS = [
    cell("growth", "pool", kind="leaks"),
    LEAK,
    cell("order", "pool", "unsupported", kind="samples"),
    cell("stall", "pool", "hang", kind="errors"),
    cell("stall", "torch", workers=0, kind="errors"),
    cell("stall", "torch", "hang", "pass", kind="errors", detail="deadlock"),
]


def find(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def find_all(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)


def squares(page):
    buttons = find_all(page, "#matrix button")
    return {one.accessible_name.partition(":")[0]: one for one in buttons}


def test_outcomes_differ_in_words_and_not_only_in_colour(show):
    page = show(CELLS)
    assert find(page, "h1").text == "1 unexpected verdict"
    assert {name: " ".join(one.text.split()) for name, one in squares(page).items()} == {
        "growth on pool": "✓ pass",
        "growth on torch": "○ leak",
        "order on pool": "n/a",
        "stall on pool": "○ hang",
        "stall on torch": "✗ HANG @2 ✓ pass",
    }
    assert "unexpected hang" in squares(page)["stall on torch"].accessible_name


@pytest.mark.parametrize(
    ("choices", "left"),
    [
        ({"kind": "leaks"}, ["growth on pool", "growth on torch"]),
        ({"backend": "torch"}, ["growth on torch", "stall on torch"]),
        ({"workers": "0"}, ["stall on torch"]),
        ({"show": "unexpected"}, ["stall on torch"]),
        ({"show": "failures", "backend": "pool"}, ["stall on pool"]),
        ({"kind": "leaks", "workers": "0"}, []),
    ],
)
def test_filters(show, choices, left):
    page = show(CELLS)
    for name, value in choices.items():
        Select(find(page, f"[name={name}]")).select_by_value(value)
    assert list(squares(page)) == left
    assert (find(page, "#count").text == "No cell matches") == (not left)


def test_a_square_opens_to_all_that_is_known_of_it(show):
    page = show(CELLS)
    squares(page)["growth on torch"].click()
    dialog = find(page, "dialog")
    assert find(dialog, "a").get_attribute("href") == LEAK["reports"][0]
    assert find(dialog, "pre").text == LEAK["detail"]
    for words in ("numpy 2.1", LEAK["command"], "budget of 80 MiB", "descriptors in the parent"):
        assert words in dialog.text
    # The memory reached half of its cap, and so does the curve.
    floor, cap = (float(find(dialog, one).get_attribute("y1")) for one in (".grid", ".rule"))
    peak = float(find(dialog, ".curve").get_dom_attribute("points").rpartition(",")[2])
    assert peak == pytest.approx((floor + cap) / 2)


def test_the_keyboard_is_enough(show):
    page = show(CELLS)
    find(page, "[name=reproducer]").send_keys("t", Keys.ENTER)
    assert find(page, "#count").text == "5 of 6 cells"
    find(page, "[name=reproducer]").send_keys(Keys.BACKSPACE)
    squares(page)["growth on pool"].send_keys(Keys.RIGHT)
    page.switch_to.active_element.send_keys(Keys.DOWN)  # Over the empty square.
    page.switch_to.active_element.send_keys(Keys.ENTER)
    assert find(page, "dialog").accessible_name == "stall on torch"
    worst, other = find_all(page, "dialog details")
    assert "unexpected hang; expected pass" in worst.text
    assert "Versions" not in other.text
    find(other, "summary").send_keys(Keys.ENTER)
    assert "Versions" in other.text
    page.switch_to.active_element.send_keys(Keys.ESCAPE)
    assert page.switch_to.active_element == squares(page)["stall on torch"]


def test_changes_and_missing_shards_are_in_view(show, tmp_path):
    before = [*CELLS[:-1], cell("stall", "torch"), cell("growth", "gluon")]
    page = show(CELLS, "--expect", str(tmp_path / "gluon.json"), baseline=before)
    assert "missing shard gluon" in find(page, ".trouble").text
    assert "was pass, now unexpected hang" in find(page, ".changes").text
    Select(find(page, "[name=show]")).select_by_value("changed")
    assert [one.text for one in squares(page).values()] == ["✗ HANG Δ"]


def test_a_backends_output_stays_text(show):
    markup = "</script><!--<b id=made>bold</b> &amp; $cells"
    texts = ("kind", "rule", "headline", "command", "start_method", "dataset")
    odd = cell(markup, markup, "error", "pass", **dict.fromkeys(texts, markup)) | {
        "detail": f"{markup}\x00\x1b[31m\u202e\ud800",
        "versions": {markup: markup},
        "reports": ["javascript:void(0)"],
        "known": {"signature": markup, "upstream": markup, "url": "data:,x", "note": markup},
        "series": [{"process": markup, "signal": markup, "values": [1]}],
    }
    page = show([odd], baseline=[])
    find(page, "#matrix button").click()
    assert find(page, "dialog pre").text == markup + r"\x00\x1b[31m\u202e\ud800"
    assert find_all(page, "#made, a") == []
    assert page.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_run_with_no_cells_says_so(show):
    page = show([])
    assert find(page, "h1").text == "Incomplete run"
    assert squares(page) == {}


def test_ten_thousand_squares_are_drawn_as_the_reader_scrolls(show):
    page = show([cell(f"bug_{n // 20}", f"backend_{n % 20}") for n in range(10_000)])
    assert find(page, "#count").text == "10,000 of 10,000 cells"
    count = "return document.querySelectorAll('#matrix button').length;"
    assert 0 < page.execute_script(count) < 2_000
    scroll = "document.querySelector('tbody').lastChild.scrollIntoView();"
    WebDriverWait(page, 120, 0.05).until(lambda _: page.execute_script(scroll + count) == 10_000)
    find(page, "[name=reproducer]").send_keys("bug_499")
    assert page.execute_script(count) == 20


def luminance(colour):
    channels = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


COLOURS = """
const clear = "rgba(0, 0, 0, 0)";
return [...document.querySelectorAll("h1, p, li, th, small, .chip, dt, a, pre")].map((node) => {
  let ground = node;
  while (getComputedStyle(ground).backgroundColor === clear) ground = ground.parentNode;
  return [getComputedStyle(node).color, getComputedStyle(ground).backgroundColor];
});
"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(show, scheme):
    page = show(CELLS)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    squares(page)["growth on torch"].click()
    ground = find(page, "body").value_of_css_property("background-color")
    assert (luminance(ground) < 0.5) == (scheme == "dark")
    pairs = [sorted(map(luminance, pair)) for pair in page.execute_script(COLOURS)]
    assert min((light + 0.05) / (dark + 0.05) for dark, light in pairs) >= 4.5
