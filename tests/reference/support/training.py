"""One rank of a training job: `training.py FRAMEWORK FOLDER`. It writes down what it trained on."""

import json
import os
import sys
from datetime import timedelta
from functools import partial
from pathlib import Path

import datasets
import torch
import webdataset
from datasets.distributed import split_dataset_by_node
from torch import distributed
from torch.utils import data

from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.torch import DataLoader

LENGTH, EPOCHS = 64, 2
RANK, RANKS = int(os.environ.get("RANK", 0)), 2


def rows(shards):
    for shard in shards:
        for number in range(16 * shard, 16 * shard + 16):
            yield {"number": number}


def rows_from_tar(samples):
    return ({"number": int(sample["cls"])} for sample in samples)


def source(name, folder, divide):
    """Return a dataset, which yields only this rank's share if it is a stream and `divide`."""
    if name == "map":
        return list(rows(range(4)))
    if name == "hugging face":
        stream = datasets.IterableDataset.from_generator(rows, gen_kwargs={"shards": [0, 1, 2, 3]})
        stream = stream.shuffle(seed=1, buffer_size=8)
        return split_dataset_by_node(stream, RANK, RANKS) if divide else stream
    splitter = webdataset.split_by_node if divide else None
    stream = webdataset.WebDataset(
        f"{folder}/{{0..3}}.tar", shardshuffle=False, nodesplitter=splitter
    )
    return stream.shuffle(8).compose(rows_from_tar)


def new_model():
    torch.manual_seed(0)
    return torch.nn.Linear(1, 1)


def loss_of(model, batch, seen):
    numbers = torch.as_tensor(batch["number"])
    seen.append(numbers.tolist())
    return (model(numbers[:, None] / LENGTH) - 1).square().mean()


def train(model, loader, optimizer, backward):
    epochs = [[] for _ in range(EPOCHS)]
    for epoch, seen in enumerate(epochs):
        if hasattr(loader.sampler, "set_epoch"):
            loader.sampler.set_epoch(epoch)
        for batch in loader:
            optimizer.zero_grad()
            backward(loss_of(model, batch, seen))
            optimizer.step()
    return epochs, model


def with_ddp(make_loader):
    model = torch.nn.parallel.DistributedDataParallel(new_model())
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    return train(model, make_loader(), optimizer, torch.Tensor.backward)


def with_accelerate(make_loader):
    from accelerate import Accelerator

    accelerator, model = Accelerator(cpu=True), new_model()
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    return train(*accelerator.prepare(model, make_loader(), optimizer), accelerator.backward)


def with_lightning(make_loader, checkpoint=None, **options):
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model, self.epochs = new_model(), [[] for _ in range(EPOCHS)]

        def train_dataloader(self):
            return make_loader()

        def training_step(self, batch):
            return loss_of(self.model, batch, self.epochs[self.current_epoch])

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    quiet = dict.fromkeys(["logger", "enable_progress_bar", "enable_model_summary"], False)
    options = {"max_epochs": EPOCHS, "enable_checkpointing": "callbacks" in options, **options}
    trainer = lightning.Trainer(
        accelerator="cpu", devices=RANKS, strategy="ddp", **quiet, **options
    )
    module = Module()
    trainer.fit(module, ckpt_path=checkpoint)
    return module.epochs, module


def runs(framework, folder):
    """Yield the name of each run, and a function that does it."""
    fit = {"ddp": with_ddp, "accelerate": with_accelerate, "lightning": with_lightning}[framework]

    def make(kind, name, **options):
        dataset = source(name, folder, divide=framework != "accelerate")
        if name == "map" and framework == "ddp":
            options["sampler"] = data.DistributedSampler(dataset)
        elif name == "map":
            options["shuffle"] = True
        return kind(dataset, 4, **{"num_workers": 2, **options})

    for name in ("map", "hugging face", "webdataset"):
        yield name, partial(fit, partial(make, DataLoader, name))
        yield f"{name}, torch", partial(fit, partial(make, data.DataLoader, name))
    if framework == "accelerate":
        table = source("map", folder, False)
        yield "Loader, undivided", partial(fit, partial(Loader, table, 4))
        return
    yield "Loader, undivided", partial(fit, partial(Loader, source("map", folder, False), 4))
    table = [{"number": number} for number in range(65)]
    yield "Loader, 65", partial(fit, partial(Loader, table, 32, True, rank=RANK, world_size=RANKS))
    stream = source("hugging face", folder, True)
    yield "Loader, hugging face", partial(fit, partial(Loader, stream, 4, num_workers=2, seed=RANK))
    if framework == "lightning":
        from lightning.pytorch.callbacks import ModelCheckpoint

        for name in ("map", "hugging face", "webdataset"):
            loader, place = (
                partial(make, DataLoader, name, persistent_workers=True),
                f"{folder}/{name}",
            )
            savers = [
                ModelCheckpoint(place, "{step}", every_n_train_steps=11, save_top_k=-1),
                ModelCheckpoint(place, "{epoch}", save_top_k=-1),
            ]
            yield f"{name}, saving", partial(fit, loader, callbacks=savers)
            for moment in ("step=11", "epoch=0"):
                yield f"{name}, from {moment}", partial(fit, loader, f"{place}/{moment}.ckpt")


def main(framework, folder):
    distributed.init_process_group("gloo", timeout=timedelta(seconds=120))
    results = {}
    for name, run in runs(framework, folder):
        try:
            epochs, model = run()
            weights = [parameter.item() for parameter in model.parameters()]
            results[name] = {"epochs": epochs, "weights": weights}
        except ValueError as error:
            results[name] = {"refused": str(error)}
        distributed.barrier()
    Path(folder, f"{RANK}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
