"""The pytest plugin. It has no entry point: a run asks for it with `-p loadercheck.plugin`."""

import pytest

from ..plan import options
from .collection import Corpus
from .lifetime import Lifetime
from .reporting import Reporter

_FOR_PYTEST = {
    "--corpus": ("", "collect the corpus, beside whatever else pytest collects"),
    "--reproducer": ("NAME", "only this reproducer"),
    "--prove": ("", "collect the proofs on real releases"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    flags = _FOR_PYTEST | options.SELECTING | options.WRITING
    options.add_to(parser.getgroup("loadercheck").addoption, flags)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "loadercheck: a cell of the loadercheck corpus")
    flags = _FOR_PYTEST | options.SELECTING | options.WRITING
    corpus = Corpus(config, asked=any(options.given(config.option, flag) for flag in flags))
    config.pluginmanager.register(corpus)
    config.pluginmanager.register(Lifetime(config))
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Reporter(config, corpus))
