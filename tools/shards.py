"""Write the nightly workflow's jobs as JSON: `python tools/shards.py FILE`.

Each has a name, a tox environment and its arguments. Jobs on one locked release share a cache.
Those on old releases have none, as they would not fit in a repository's 10 GB. A `search` tries
scenarios on somebody else's library that nobody has run, so it has a report of its own.
"""

import json
import sys
from pathlib import Path

from discoveries import scripts_of
from packaging.version import Version

from loadercheck.environments import index
from loadercheck.plan import backends, catalogue, recipes
from loadercheck.plan.backends import BackendInfo

EXPLORE_SECONDS = 60
Shard = dict[str, str | bool]


def has_newer_release(backend: BackendInfo) -> bool:
    """Also if the index does not answer: the job will then say what is wrong."""
    locked = Version(recipes.locked_versions(backend)[backend.package])
    releases = index.releases(backend.package, [backend.setups[0].python])
    final = [one for one in releases if not one.is_prerelease]
    return not final or final[-1] > Version(locked.public)


def shards_of(backend: BackendInfo) -> list[Shard]:
    def shard(prefix: str, tox: str, arguments: str = "", cached: bool = False) -> Shard:
        return {
            "name": prefix + backend.name,
            "tox": tox,
            "arguments": f"--backend {backend.name} {arguments}".strip(),
            "cache": backend.environment * cached,
            "search": tox == "explore" and not backend.name.startswith("reference"),
        }

    shards = [shard("", "nightly", "--nightly", cached=True)]
    # dgl has no loader to explore, and its newest release does not import beside our torch.
    if "loader" not in backend.lacks:
        if backend.package and has_newer_release(backend):
            shards.append(shard("newest-", "nightly", "--newest"))
        if backend.role != "twins":
            shards.append(shard("explore-", "explore", f"--seconds {EXPLORE_SECONDS}", cached=True))
    if scripts_of(backend.name):  # Where there is a newer release, a fix would be in that.
        newest = "--newest" if "loader" not in backend.lacks and has_newer_release(backend) else ""
        shards.append(shard("discoveries-", "discoveries", newest, cached=not newest))
    if backend.proofs:
        shards.append(shard("proofs-", "history"))
    return shards


def main(file: Path) -> None:
    corpus = catalogue.find(())
    shards = [one for name in backends.names() for one in shards_of(backends.load(name, corpus))]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(shards) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
