"""A checkpoint that Lightning takes by itself resumes at the batch that it had trained to."""

import logging

import pytest
from specimens import Stream, Unrepeatable

from loadercheck.loaders.reference import Loader

lightning = pytest.importorskip("lightning")

import torch  # noqa: E402

from loadercheck.loaders.reference.torch import DataLoader  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")
logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)


class Numbers(torch.utils.data.IterableDataset):
    def __init__(self, source=range(8)):
        self.source = source

    def __iter__(self):
        return ((number, torch.rand(1)) for number in self.source)


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight, self.seen = torch.nn.Parameter(torch.zeros(1)), []

    def training_step(self, batch):
        self.seen.append(int(batch[0]))
        return self.weight.sum()

    def validation_step(self, batch):
        pass

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def fit(loader, checkpoint=None, **options):
    quiet = dict.fromkeys(["logger", "enable_progress_bar", "enable_model_summary"], False)
    options = {"max_epochs": 2, "enable_checkpointing": "callbacks" in options, **options}
    model, trainer = Model(), lightning.Trainer(accelerator="cpu", **quiet, **options)
    validation = [0] if "val_check_interval" in options else None
    trainer.fit(model, loader, validation, ckpt_path=checkpoint)
    return model.seen, trainer


def saver(folder, **options):
    return lightning.pytorch.callbacks.ModelCheckpoint(folder, "{step}", save_top_k=-1, **options)


LOADERS = {
    "Loader": lambda: Loader(range(8), shuffle=True, seed=0),
    "Loader, stream": lambda: Loader(Stream(range(8))),
    "DataLoader": lambda: DataLoader(range(8)),
    "DataLoader, stream": lambda: DataLoader(Numbers(), num_workers=1, persistent_workers=True),
}


@pytest.mark.parametrize("limit", [None, 6])
@pytest.mark.parametrize("name", LOADERS)
def test_resuming_from_the_steps_around_an_epochs_end(name, limit, tmp_path):
    make, options, end = LOADERS[name], {"limit_train_batches": limit}, limit or 8
    seen, _ = fit(make(), callbacks=saver(tmp_path, every_n_train_steps=1), **options)
    for step in (1, end - 1, end, end + 3):
        assert fit(make(), tmp_path / f"step={step}.ckpt", **options)[0] == seen[step:], step


@pytest.mark.parametrize("name", LOADERS)
def test_resuming_from_a_validation(name, tmp_path):
    make, options = LOADERS[name], {"val_check_interval": 4}
    seen, _ = fit(make(), callbacks=saver(tmp_path, save_on_train_epoch_end=False), **options)
    for step in (4, 8):
        resumed, _ = fit(make(), tmp_path / f"step={step}.ckpt", **options)
        assert sorted(resumed) == sorted(seen[step:]), step


@pytest.mark.parametrize("name", LOADERS)
def test_resuming_from_a_checkpoint_taken_after_fit(name, tmp_path):
    seen, trainer = fit(LOADERS[name](), max_steps=3)
    trainer.save_checkpoint(tmp_path / "last.ckpt")
    seen += fit(LOADERS[name](), tmp_path / "last.ckpt", max_steps=8, max_epochs=-1)[0]
    assert sorted(seen) == list(range(8))


@pytest.mark.parametrize("batch_size", [1, None])
def test_what_cannot_be_resumed_starts_again_as_with_torchs_loader(tmp_path, batch_size):
    stream, options = Numbers(Unrepeatable(20)), {"max_epochs": 1}
    fit(DataLoader(stream), callbacks=saver(tmp_path, every_n_train_steps=11), **options)
    with pytest.warns(RuntimeWarning, match="starts again"):
        seen, _ = fit(DataLoader(stream, batch_size), tmp_path / "step=11.ckpt", **options)
    assert sorted(seen) == list(range(20))
