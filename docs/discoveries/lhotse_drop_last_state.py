"""With drop_last, a state from the end of an epoch cannot be loaded."""

from lhotse import CutSet, MonoCut
from lhotse.dataset import DynamicCutSampler


def build():
    cuts = CutSet.from_cuts(MonoCut(str(n), start=0, duration=1, channel=0) for n in range(5))
    return DynamicCutSampler(cuts, max_cuts=4, drop_last=True)


if __name__ == "__main__":
    first = build()
    print([len(batch) for batch in first])
    build().load_state_dict(first.state_dict())
