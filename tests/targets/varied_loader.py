"""A user's loader with variants, some of which are broken."""

import contextlib

import numpy as np

from loadercheck import Backend, variant


class Pipeline:
    def __init__(self, dataset, indices, batch_size):
        self.dataset, self.indices, self.batch_size = dataset, indices, batch_size

    def __iter__(self):
        for start in range(0, len(self.indices), self.batch_size):
            yield np.stack([self.dataset[i] for i in self.indices[start : start + self.batch_size]])


@variant("indices", model="twice")
def repeat(indices):
    return indices * 2


@variant("indices", model="after_3")
def skips_one_too_many(indices):
    return indices[4:]


@variant("indices", reorders=True)
def backwards(indices):
    return indices[::-1]


@variant("indices")
def meant_to_keep_the_order(indices):
    return indices[::-1]


class Forgiving(Pipeline):
    def __iter__(self):
        with contextlib.suppress(ValueError):
            yield from super().__iter__()


@variant("loader", holds_resources=True)
def swallows_errors(loader):
    return Forgiving(loader.dataset, loader.indices, loader.batch_size)


@variant("a stage that it lacks")
def never_applied(value):
    return value


@variant("indices")
def from_a_later_release(indices):
    return indices.cached()


class Adapter(Backend):
    variants = (repeat, skips_one_too_many, backwards, never_applied)

    def make_loader(self, dataset, batch_size):
        return Pipeline(dataset, self.vary("indices", list(range(len(dataset)))), batch_size)


class Mistaken(Adapter):
    variants = (from_a_later_release, backwards)


@variant("dataset", model="twice", includes=[repeat])
def includes_repeat(dataset):
    return dataset


class Including(Adapter):
    variants = (includes_repeat,)


class Careless(Adapter):
    variants = (meant_to_keep_the_order, swallows_errors)
