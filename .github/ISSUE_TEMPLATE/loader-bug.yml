name: A data-loader bug for the corpus
description: A bug in any library's data loading that deserves a reproducer
body:
  - type: markdown
    attributes:
      value: >
        The corpus has one reproducer for each root cause. Look in docs/catalogue.md first.
        CONTRIBUTING.md shows how to write the reproducer yourself.
  - type: input
    id: report
    attributes:
      label: Upstream report
      description: The URL of the issue, pull request or commit, or "none".
    validations:
      required: true
  - type: input
    id: rule
    attributes:
      label: The rule
      description: One sentence that says what any loader must do.
      placeholder: An iterator keeps working after its loader has gone out of scope.
    validations:
      required: true
  - type: dropdown
    id: verdict
    attributes:
      label: Symptom
      options:
        - "wrong-data: samples are lost, duplicated, reordered or corrupt"
        - "error: an exception, or the wrong one"
        - "hang: it never finishes"
        - "crash: the process dies"
        - "leak: memory, descriptors, threads or processes grow"
        - "orphan: a worker outlives its parent"
        - "over-budget: it needs far too much memory at once"
    validations:
      required: true
  - type: textarea
    id: program
    attributes:
      label: The smallest program that shows it
      description: With generated data, and with no GPU or network.
      render: python
    validations:
      required: true
  - type: textarea
    id: output
    attributes:
      label: What it prints
      description: The traceback, the wrong values, or the growth in each epoch.
      render: text
  - type: input
    id: affected
    attributes:
      label: A release that has the bug
      description: With the Python version and any other package that matters.
      placeholder: mxnet==1.4.1, Python 3.11
    validations:
      required: true
  - type: input
    id: fixed
    attributes:
      label: A release that does not
      placeholder: mxnet==1.5.0
  - type: input
    id: conditions
    attributes:
      label: Conditions
      description: Workers, start method, how often it shows, and the time and memory that it takes.
      placeholder: 2 workers, fork, every time, 1 s, 50 MiB
    validations:
      required: true
  - type: textarea
    id: cause
    attributes:
      label: Root cause or workaround
      description: If it is known. The faulty twin is written from this.
