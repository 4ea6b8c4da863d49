import pytest

from loadercheck.plan import machine

MIB = 1 << 20
VERSION_1 = {
    "cpu,cpuacct/job/cpu.cfs_quota_us": "50000",
    "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
    "memory/job/memory.limit_in_bytes": 100 * MIB,
    "memory/job/memory.stat": f"cache {50 * MIB}\ntotal_rss {30 * MIB}",
}
VERSION_2 = {
    "job/step/cpu.max": "max 100000",
    "job/step/memory.max": "max",
    "job/cpu.max": "50000 100000",
    "job/memory.max": 100 * MIB,
    "job/memory.stat": f"anon {30 * MIB}\nfile {50 * MIB}",
}


@pytest.mark.parametrize(
    ("membership", "files"),
    [("4:memory:/job\n1:cpu,cpuacct:/job", VERSION_1), ("0::/job/step", VERSION_2)],
)
def test_a_containers_limits_count(monkeypatch, tmp_path, membership, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine.procfs, "read", lambda pid, name: membership)
    found = machine.cores(), machine.total_memory(), machine.available_memory()
    assert found == (1, 100 * MIB, 70 * MIB)
