"""What an adapter does beyond calling its library."""

OPTIONS = 'kills=True, timeout=30, memory="100 MiB"'


def test_leaving_a_pool_while_its_workers_are_sending_does_not_deadlock(command):
    command.add_reproducer("case", "leaving:amid_large_batches", 'timeout=60, memory="100 MiB"')
    outcome = command.run("case", "--reproducers=own", "--backend=pool", "--workers=2")
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_terminating_a_pool_just_as_a_worker_sends_does_not_deadlock(command):
    command.add_reproducer("case", "patched:terminated_while_sending", OPTIONS)
    outcome = command.run("case", "--reproducers=own", "--backend=pool", "--workers=1")
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_cancelling_while_a_broken_executor_fails_its_futures_does_not_hang(command):
    command.add_reproducer("case", "patched:cancelled_after_worker_died", OPTIONS)
    outcome = command.run("case", "--reproducers=own", "--backend=executor", "--workers=2")
    assert outcome.cell["verdict"] == "pass", outcome.output
