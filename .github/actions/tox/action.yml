name: Install tox
description: Python and tox, which is all that a job needs
inputs:
  python-version:
    description: The Python that runs tox
    default: "3.11"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
    - run: python -m pip install tox
      shell: bash
