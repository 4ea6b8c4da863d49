"""small_library, with a variant that turns a fault on through the environment."""

import os

import small_library

from loadercheck import Backend, variant


@variant("options")
def by_variable(options):
    os.environ["SMALL_LIBRARY"] = "rounds_down"
    return options


class Adapter(Backend):
    variants = (by_variable,)

    def make_loader(self, dataset, batch_size):
        return small_library.Loader(dataset, batch_size)
