"""A real Chromium. Without one these tests fail, so that the page is never left unchecked."""

import json
import os
import shutil

import pytest
from selenium import webdriver

from loadercheck.cli import main

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-dev-shm-usage", "--window-size=1280,900"),
)


def on_path(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        pytest.fail(f"{' or '.join(names)} must be on PATH", pytrace=False)
    return found


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    options = webdriver.ChromeOptions()
    # Where both are installed, as on GitHub's runners, the driver is the one for Chrome.
    options.binary_location = on_path("google-chrome", "chromium", "chromium-browser")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium's sandbox refuses root.
    # With the driver named, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(on_path("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def show(chromium, tmp_path):
    """Opens the page that `loadercheck report` writes for some cells."""

    def save(name, cells):
        (tmp_path / name).write_text(json.dumps({"format": 1, "run": {}, "cells": cells}))
        return str(tmp_path / name)

    def show(cells, *options, baseline=None):
        page = tmp_path / "page.html"
        if baseline is not None:
            options += ("--baseline", save("old.json", baseline))
        assert main(["report", save("new.json", cells), "--html", str(page), *options]) in (0, 1)
        chromium.get(page.as_uri())
        return chromium

    yield show
    # Script errors are logged here, and so is whatever the page's policy had to block.
    assert chromium.get_log("browser") == []
