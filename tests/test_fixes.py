"""Each fix that `--dataset` prints is pasted into its sick job, which must then be healthy."""

import re
import textwrap

import pytest

pytestmark = pytest.mark.frameworks
IMPORTS = """\
import collections, itertools, os, random
import numpy as np, torch
from torch.utils.data import DataLoader, IterableDataset
def stream(make_rows):
    return type("Stream", (IterableDataset,), {"__iter__": lambda self: iter(make_rows())})()
def mine(rows):
    info = torch.utils.data.get_worker_info()
    return rows[info.id :: info.num_workers] if info else rows
RANK, RANKS = int(os.getenv("RANK", 0)), int(os.getenv("WORLD_SIZE", 1))
"""
# Each has its check, and `# FIX` where a user would paste the fix. `...` stands for `dataset`.
JOBS = {
    "held generator": """draws_differ
        class Data:
            def __init__(self): self.rng = np.random.default_rng(0)
            def __len__(self): return 99
            def __getitem__(self, index): return self.rng.random()
        dataset = Data()
        job = DataLoader(dataset, num_workers=2)
        # FIX""",
    "module's generator": """draws_differ
        RNG = np.random.default_rng(0)
        class Data:
            def __len__(self): return 99
            def __getitem__(self, index):
                rng = RNG
                # FIX
                return rng.random()
        job = DataLoader(Data(), num_workers=2)""",
    "global generator": """draws_differ
        class Data:
            def __len__(self): return 99
            def __getitem__(self, index): return np.random.random()
        dataset = Data()
        job = DataLoader(dataset, num_workers=2, worker_init_fn=np.random.seed)
        # FIX""",
    "undivided stream": """stream_divided
        def rows():
            rows = (row for row in range(240))
            # FIX
            return rows
        job = DataLoader(stream(rows), num_workers=2)""",
    "workers shuffle apart": """stream_divided
        def rows():
            seed = os.getpid()
            # FIX
            return mine(random.Random(seed).sample(range(240), 240))
        job = DataLoader(stream(rows), num_workers=2)""",
    "divided twice": """stream_divided
        class Outer(IterableDataset):
            def __init__(self): self.inner = stream(lambda: mine(range(240)))
            def __iter__(self):
                rows = mine(list(self.inner))
                # FIX
                return iter(rows)
        job = DataLoader(Outer(), num_workers=2)""",
    "one shuffle": """stream_reshuffles
        class Data(IterableDataset):
            def __iter__(self):
                seed = 0
                # FIX
                return iter(mine(random.Random(seed).sample(range(240), 240)))
        job = DataLoader(Data(), num_workers=2)""",
    "epoch not passed on": """stream_reshuffles
        class Inner(IterableDataset):
            epoch = 0
            def set_epoch(self, epoch): self.epoch = epoch
            def __iter__(self): return iter(mine(random.Random(self.epoch).sample(range(99), 99)))
        class Outer(IterableDataset):
            def __init__(self): self.inner = Inner()
            def __iter__(self): return iter(self.inner)
            # FIX
        job = DataLoader(Outer(), num_workers=2)""",
    "spent generator": """stream_restarts
        def make_rows(): return (row for row in range(99))
        ROWS = make_rows()
        class Data(IterableDataset):
            def __iter__(self):
                rows = ROWS
                # FIX
                return rows
        job = DataLoader(Data())""",
    "packer drops overflow": """packs_every_token
        def documents():
            return ([random.Random(n * 99 + k).randrange(9999) for k in range(5 + n % 20)]
                    for n in range(200))
        class Packed(IterableDataset):
            def __init__(self): self.documents = stream(documents)
            def __iter__(self):
                buffer = []
                for tokens in self.documents:
                    buffer += tokens
                    while len(buffer) >= 64:
                        yield buffer[:64]
                        full = buffer
                        # FIX
                        buffer = [] if buffer is full else buffer
        job = DataLoader(Packed())""",
    "sampler with one order": """sampler_covers
        class Sampler:
            seed = epoch = 0
            def set_epoch(self, epoch): self.epoch = epoch
            def __iter__(self):
                rng = np.random.default_rng(self.seed)
                # FIX
                return iter(rng.permutation(99).tolist())
        job = DataLoader(range(99), sampler=Sampler())""",
    "list that grows": """memory_level
        kept = []
        # FIX
        class Data:
            def __len__(self): return 99
            def __getitem__(self, index):
                kept.append(bytes(4000 + index))
                return index
        job = DataLoader(Data(), num_workers=2)""",
    "shared file": """shares_no_offset
        class Data:
            def __init__(self): self.handle = open(__file__, "rb", 0)
            def __len__(self): return 99
            def __getitem__(self, index):
                # FIX
                self.handle.seek(index)
                return self.handle.read(1)[0]
        job = DataLoader(Data(), num_workers=2)""",
    "no sampler": """ranks_divided
        dataset, sampler = range(240), None
        # FIX
        job = DataLoader(dataset, 8, sampler=sampler)""",
    "samplers seeded apart": """ranks_divided
        dataset = range(240)
        sampler = torch.utils.data.DistributedSampler(dataset, seed=RANK)
        # FIX
        job = DataLoader(dataset, 8, sampler=sampler)""",
    "prepared twice": """ranks_divided
        from accelerate import Accelerator
        sampler = torch.utils.data.DistributedSampler(range(240))
        # FIX
        job = Accelerator(cpu=True).prepare(DataLoader(range(240), 8, sampler=sampler))""",
    "stream on every rank": """ranks_divided
        def rows():
            rows = (row for row in range(240))
            # FIX
            return rows
        job = DataLoader(stream(rows), 8)""",
    "ranks shuffle apart": """ranks_divided
        def rows():
            seed = RANK
            # FIX
            return random.Random(seed).sample(range(240), 240)[RANK::RANKS]
        job = DataLoader(stream(rows), 8)""",
    "a row over": """ranks_in_step
        rows = range(241)
        # FIX
        job = DataLoader(rows[RANK::RANKS], 8)""",
    "a stream's row over": """ranks_in_step
        def rows():
            rows = range(241)[RANK::RANKS]
            # FIX
            return rows
        job = DataLoader(stream(rows), 8)""",
    "one seed on all ranks": """ranks_draw_apart
        seed = 0
        # FIX
        torch.manual_seed(seed)
        class Data:
            def __len__(self): return 99
            def __getitem__(self, index): return torch.rand(2)
        job = DataLoader(Data(), 8)""",
}


def pasted(source, diagnosis):
    code = textwrap.dedent(re.search(r"^   Fix: .*\n((?: {7}.*\n)+)", diagnosis, re.M)[1])
    code = code.replace("DataLoader(...", "job = DataLoader(dataset, num_workers=2")
    code = code.replace(", ...", ", open(__file__, 'rb', 0)")
    return re.sub(r"( *)# FIX", lambda place: textwrap.indent(code, place[1]), source)


@pytest.mark.parametrize("name", JOBS)
def test_a_pasted_fix_makes_the_job_healthy(command, name):
    check, _, body = JOBS[name].partition("\n")
    source, file = IMPORTS + textwrap.dedent(body), command.folder / "train.py"
    words = [f"dataset_{check}", "--dataset=train.py:job"]
    words += ["--ranks=2"] if check.startswith("ranks") else []
    file.write_text(source)
    sick = command.run(*words)
    assert (sick.status, "Fix:" in sick.output) == (1, True), sick.output
    file.write_text(pasted(source, sick.output))
    cured = command.run(*words)
    assert (cured.status, cured.cell["verdict"]) == (0, "pass"), cured.output


@pytest.mark.parametrize(
    ("job", "check", "said"),
    [
        (
            "sampler=torch.utils.data.WeightedRandomSampler([1] * 99, 99, False)",
            "ranks_divided",
            "",
        ),
        ("sampler=Short()", "sampler_covers", "no epoch reaches 9 of 99 samples: 90-98"),
        ("num_workers=2, collate_fn=lambda rows: {}['label']", "finishes", "1. KeyError: 'label'"),
        ("batch_sampler=[]", "finishes", "the loader yields no batch\n"),
    ],
)
def test_no_fix_is_printed_for_a_cause_that_was_not_seen(command, job, check, said):
    short = "class Short:\n    def __iter__(self): return iter(range(90))\n"
    (command.folder / "train.py").write_text(f"{IMPORTS}{short}job = DataLoader(range(99), {job})")
    ranks = ["--ranks=2"] if check.startswith("ranks") else []
    outcome = command.run(f"dataset_{check}", "--dataset=train.py:job", *ranks)
    assert (outcome.status, said in outcome.output) == (1, True), outcome.output
    assert "Fix:" not in outcome.output
