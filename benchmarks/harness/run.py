"""Measure the harness, and print the tables of docs/measurements.md."""

import argparse

import costs
import mutations
import peers
import steadiness

PARTS = {
    "overhead": costs.overhead,
    "watch": costs.watching,
    "leaks": costs.leaks,
    "scale": costs.scale,
    "peers": peers.table,
    "mutations": mutations.table,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--steadiness", type=int, metavar="RUNS", help="only this, which is slow")
    parser.add_argument("--together", type=int, default=1, help="such runs to make side by side")
    options = parser.parse_args()
    if options.steadiness:
        steadiness.under_load(options.steadiness, options.together)
    else:
        for name in options.only or PARTS:
            PARTS[name]()
            print(flush=True)
