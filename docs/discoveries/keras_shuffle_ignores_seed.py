"""A PyDataset's batches are shuffled in the same order in every fit, whatever the seed."""

import os

os.environ.setdefault("KERAS_BACKEND", "torch")

import keras
import numpy as np


class Batches(keras.utils.PyDataset):
    def __init__(self):
        super().__init__()
        self.asked_for = []

    def __len__(self):
        return 20

    def __getitem__(self, number):
        self.asked_for.append(number)
        return np.zeros((2, 1)), np.zeros((2, 1))


def order(seed):
    keras.utils.set_random_seed(seed)
    model, batches = keras.Sequential([keras.layers.Dense(1)]), Batches()
    model.compile(loss="mse")
    model.fit(batches, shuffle=True, verbose=0)
    return batches.asked_for[-20:]


if __name__ == "__main__":
    first, second = order(1), order(2)
    assert first != second, f"seeds 1 and 2 both give {first}"
