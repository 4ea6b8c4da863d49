# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "grain==0.2.19"]
# ///
# A state that two workers saved is loaded with three.
# Expected the other samples, or an error that names the workers. Got a later IndexError.
import grain


def make(workers):
    samples = grain.MapDataset.range(12).to_iter_dataset()
    return iter(samples.mp_prefetch(grain.MultiprocessingOptions(num_workers=workers)))


if __name__ == "__main__":
    first = make(2)
    seen = [next(first) for _ in range(4)]
    second = make(3)
    second.set_state(first.get_state())
    seen += second
    assert sorted(seen) == list(range(12)), seen
