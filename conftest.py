"""Has plain `pytest` in this checkout run the corpus."""


def pytest_addoption(pluginmanager):
    # `pytest_plugins` is an error where another project's run reaches an editable install.
    pluginmanager.import_plugin("loadercheck.plugin")
