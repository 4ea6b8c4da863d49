# /// script
# requires-python = "==3.11.*"
# dependencies = ["grain==0.2.19"]
# ///
# Both sides of a mix are made from one IterDataset. Each worker slices that dataset once for each side.
# Expected the same samples with 0 and 2 workers. Got: 8 of the 16, and no error.
import grain


def load(workers):
    numbers = grain.MapDataset.range(8).to_iter_dataset()
    mixed = grain.IterDataset.mix([numbers.map(abs), numbers.map(lambda number: number + 100)])
    return sorted(mixed.mp_prefetch(grain.MultiprocessingOptions(workers)))


if __name__ == "__main__":
    expected, got = load(0), load(2)
    assert got == expected, f"expected {expected}, got {got}"
