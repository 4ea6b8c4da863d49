"""After a restore from the end of an epoch, a Loader's state stays at the end of that epoch."""

from torchdata import nodes


def restored(state):
    loader = nodes.Loader(nodes.SamplerWrapper(range(4)))
    loader.load_state_dict(state)
    return loader


if __name__ == "__main__":
    first = nodes.Loader(nodes.SamplerWrapper(range(4)))
    list(first)
    second = restored(first.state_dict())
    samples = iter(second)
    taken = [next(samples), next(samples)]
    rest = list(restored(second.state_dict()))
    assert rest == [2, 3], f"saved after {taken} of the next epoch, it goes on with {rest}"
