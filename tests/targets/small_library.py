"""A library with a state, whose faults turn on the folder that its interpreter is in."""

import os
import sys

import numpy as np

FAULTS = os.path.basename(sys.prefix)


class Loader:
    def __init__(self, dataset, batch_size, drop_last=False):
        self.dataset, self.size, self.drop_last = dataset, batch_size, drop_last
        self.place = self.restored = 0

    def __iter__(self):
        self.place, self.restored = self.restored, 0
        return self._batches()

    def _batches(self):
        end = len(self.dataset)
        if self.drop_last or "rounds_down" in FAULTS + os.getenv("SMALL_LIBRARY", ""):
            end -= end % self.size
        while self.place < end:
            size = 1 if "starts_short" in FAULTS and self.place == 0 else self.size
            indices = range(self.place, min(self.place + size, end))
            self.place = indices.stop
            if "reverses" in FAULTS:
                indices = indices[::-1]
            yield np.stack([self.dataset[index] for index in indices])
        self.place = 0

    def state_dict(self):
        return {"place": self.place}

    def load_state_dict(self, state):
        self.place = self.restored = 0 if "forgets" in FAULTS else state["place"]
