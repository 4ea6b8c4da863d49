import numpy as np


def make_dataset():
    return np.arange(400.0).reshape(100, 4)
