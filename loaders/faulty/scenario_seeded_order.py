"""The fault of ranks_ignore_seed, which the fixed set has to find by itself."""

from loadercheck import twin

from . import ranks_ignore_seed


@twin(verdict="wrong-data", signature="two seeds gave one order")
class Twin(ranks_ignore_seed.Twin):
    pass
