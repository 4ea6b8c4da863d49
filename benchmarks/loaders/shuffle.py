"""What the reference's shuffle costs at the start of each epoch: `shuffle.py [LENGTH]`."""

import resource
import sys
import time

from loadercheck.loaders.reference import Loader

if __name__ == "__main__":
    length = int(sys.argv[1]) if sys.argv[1:] else 10**9
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    next(iter(Loader(range(length), 32, shuffle=True)))
    seconds = time.process_time() - started
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(f"{length:,} samples: {seconds:.1f} s of CPU to the first batch, {grown / 2**20:.2f} GiB")
