"""A PyDataset's worker processes repeat NumPy's draws, among themselves and in each pass."""

import time

import keras
import numpy as np


class Batches(keras.utils.PyDataset):
    def __len__(self) -> int:
        return 8

    def __getitem__(self, number: int) -> tuple:
        time.sleep(0.2)  # So that both workers get a share.
        return (np.random.random((4, 1)),)


if __name__ == "__main__":
    model = keras.Sequential([keras.Input((1,)), keras.layers.Identity()])
    batches = Batches(workers=2, use_multiprocessing=True)
    draws = np.unique([model.predict(batches, verbose=0) for _ in range(2)])
    assert len(draws) == 64, f"{len(draws)} distinct draws for 64 samples"
