import math
import re
import sys

import pytest

from loadercheck import variant
from loadercheck.explore.search import Search
from loadercheck.fixtures.scenarios import Scenario, Step
from loadercheck.fixtures.scenarios.session import Outcome, Session
from loadercheck.fixtures.scenarios.varied import with_each_variant
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.plan import matrix
from loadercheck.plan.options import Request
from loadercheck.run.scenarios import outcome_of

RUN = ("scenario_each_once", "--backend=varied_loader:Adapter", "--workers=0")


def failed_variants(cell):
    return {name for failed in cell["failed_scenarios"] for name in failed["scenario"]["variants"]}


def test_each_variant_meets_the_rule_against_its_model(command):
    cell = command.run(*RUN).cell
    assert (cell["verdict"], failed_variants(cell)) == ("wrong-data", {"skips_one_too_many"})
    assert "lost 1 (3)" in cell["headline"]
    # One whose stage the pipeline lacks gets no tick.
    assert "Variants: backwards, repeat, skips_one_too_many." in cell["detail"]


def test_a_variant_keeps_the_order_and_passes_errors_on(command):
    cell = command.run("scenario_each_once", "--backend=varied_loader:Careless", "--workers=0").cell
    found = {
        (*failed["scenario"]["variants"], finding["kind"])
        for failed in cell["failed_scenarios"]
        for finding in failed["findings"]
    }
    assert found == {("meant_to_keep_the_order", "order"), ("swallows_errors", "error_swallowed")}


@pytest.mark.parametrize(("model", "samples"), [("", 25), ("twice", 50), ("thrice", 75)])
def test_a_variant_is_restored_in_its_last_part(model, samples):
    declared = variant("dataset", model=model)(lambda dataset: dataset)
    late = next(with_each_variant("resumes", {declared.name: declared}))
    assert samples * 2 / 3 < max(late.steps[0].saves) * late.batch_size < samples


def test_a_drafted_entry_covers_its_variant_and_no_other(command):
    words = (*RUN, "--variant=repeat,skips_one_too_many")
    command.run(*words, "--write-expectations=known.toml")
    known = command.folder / "known.toml"
    assert command.run(*words, "--expectations=known.toml").status == 0
    known.write_text(known.read_text().replace("skips_one_too_many", "repeat"))
    assert command.run(*words, "--expectations=known.toml").status == 1


def test_an_entry_for_two_variants_is_not_stale_in_a_run_of_one(command):
    command.run(*RUN, "--variant=repeat,skips_one_too_many", "--write-expectations=known.toml")
    known = command.folder / "known.toml"
    text = re.sub(
        r"variants = [^,}\n]*", 'variants = ["backwards", "skips_one_too_many"]', known.read_text()
    )
    known.write_text(text)
    assert command.run(*RUN, "--variant=backwards", "--expectations=known.toml").status == 0


@pytest.mark.parametrize(
    ("words", "verdict"), [([], "setup-error"), ([f"--python={sys.executable}"], "pass")]
)
def test_only_another_release_may_lack_a_variant(command, words, verdict):
    mistaken = ("--backend=varied_loader:Mistaken", "--variant=from_a_later_release,backwards")
    cell = command.run("scenario_each_once", *mistaken, "--workers=0", *words).cell
    assert cell["verdict"] == verdict, cell["detail"]


def test_an_unknown_variant_is_named(command):
    cell = command.run(*RUN, "--variant=repaet").cell
    assert cell["verdict"] == "setup-error"
    assert "It has: repeat, " in cell["headline"]


def test_explore_combines_variants_and_shrinks_the_list():
    def attempt(rule, scenario):
        if {"b", "d"} <= set(scenario.variants):
            return outcome_of(Outcome(scenario, "error", "ValueError: b meets d").to_json())
        return Outcome(scenario, "pass")

    request = Request(names=("scenario_each_once",), backends=("reference",), workers=(0,))
    search = Search(matrix.plan(request)[0], {}, attempt, variants="abcd")
    found = next(filter(None, (search.turn(seed, math.inf) for seed in range(20))))
    assert sorted(found.scenario.variants) == ["b", "d"]


def test_what_a_variant_includes_is_applied_with_it(command):
    cell = command.run(
        "scenario_each_once", "--backend=varied_loader:Including", "--workers=0"
    ).cell
    assert (cell["verdict"], "Variants: includes_repeat." in cell["detail"]) == ("pass", True)


def test_an_unfinished_epoch_does_not_show_that_a_loader_has_no_length():
    session = Session(Adapter(0, "fork"))
    unfinished = session.attempt("equal_steps", Scenario(8, 2, steps=(Step("break"),)))
    whole = session.attempt("equal_steps", Scenario(8, 2))
    assert (unfinished.verdict, whole.verdict) == ("unsupported", "pass")
