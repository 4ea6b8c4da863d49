"""Random augmentations differ between workers and between epochs."""

from __future__ import annotations

from itertools import combinations

from loadercheck import Backend, WrongData
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes import draws
from ..probes.culprits import explained
from ..probes.jobs import this_job

GLOBAL = """Seed each worker from torch's seed, which changes with the worker and the epoch.
def seed_worker(worker_id):
    seed = torch.initial_seed() % 2**32
    random.seed(seed)
    np.random.seed(seed)
DataLoader(..., worker_init_fn=seed_worker)"""
HELD = """Give it a new seed in each worker and epoch: in __iter__, or in a worker_init_fn.
def seed_worker(worker_id):
    info = torch.utils.data.get_worker_info()
    info.dataset.{attribute} = np.random.default_rng(info.seed)  # Or its own kind of generator.
DataLoader(..., worker_init_fn=seed_worker)"""
FRESH = """Make it anew where it is used, from a generator that torch seeds in each worker.
rng = np.random.default_rng(torch.randint(2**62, ()).item())"""


@dataset_check(
    topic="random draws",
    turn=40,
    like="held_generator_copied, numpy_seed_shared, draws_repeat_each_epoch",
    report=(
        "https://github.com/albumentations-team/AlbumentationsX/issues/266",
        "https://github.com/pytorch/pytorch/issues/5059",
    ),
    kind="randomness",
    min_workers=1,
    remedy="Seed each generator anew in worker_init_fn, from a seed that changes with the worker "
    "and the epoch. See held_generator_copied, numpy_seed_shared and draws_repeat_each_epoch.",
)
def dataset_draws_differ(backend: Backend) -> None:
    runs = [(n, one) for n, epoch in enumerate(draws.observed(backend, 2)) for one in epoch]
    found = draws.repeats(
        (one, other, "workers" if epoch == other_epoch else "epochs")
        for (epoch, one), (other_epoch, other) in combinations(runs, 2)
    )
    if found is None:
        if not draws.are_random(one for _, one in runs):
            cell.note("There is too little randomness for it to repeat.")
        return
    held = [path for path in found.generators if path not in draws.GLOBALS]
    culprit = found.culprit or "a generator that no attribute leads to"
    seeding = getattr(this_job().loader, "worker_init_fn", None)
    if seeding and not held:
        culprit += f", as worker_init_fn={getattr(seeding, '__name__', seeding)} leaves it"
    fix = FRESH if held else GLOBAL
    if len(held) == 1 and held[0].startswith("dataset."):
        fix = HELD.format(attribute=held[0][len("dataset.") :])
    what = f"random augmentations repeat across {found.across}"
    raise WrongData(explained(what, found.evidence, culprit, fix))
