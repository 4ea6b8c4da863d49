name: Install tox
description: Python and tox, which is all that a job needs
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
    - run: python -m pip install tox
      shell: bash
