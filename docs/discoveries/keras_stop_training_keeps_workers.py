"""Each fit() that a callback stops in the middle of an epoch leaves its workers running."""

import gc
import multiprocessing
import time

import keras
import numpy as np


class Batches(keras.utils.PyDataset):
    def __len__(self) -> int:
        return 64

    def __getitem__(self, number: int) -> tuple:
        return np.zeros((4, 1)), np.zeros((4, 1))


class Stop(keras.callbacks.Callback):
    def on_train_batch_end(self, batch: int, logs: object = None) -> None:
        self.model.stop_training = True


if __name__ == "__main__":
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    counts = []
    for _ in range(4):
        model.fit(Batches(workers=2, use_multiprocessing=True), callbacks=[Stop()], verbose=0)
        gc.collect()
        time.sleep(2)
        counts.append(len(multiprocessing.active_children()))
    assert counts[-1] <= counts[0], f"worker processes after each fit(): {counts}"
