"""A state brings back its count of batches, and not its seed."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class ForgetsSeed(Loader):
    def load_state_dict(self, state: Any) -> None:
        super().load_state_dict({**state, "seed": self.seed})


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    loader_class = ForgetsSeed
