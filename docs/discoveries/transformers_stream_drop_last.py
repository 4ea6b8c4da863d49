"""The Trainer ignores dataloader_drop_last for an IterableDataset."""

import tempfile

import torch
from transformers import Trainer, TrainingArguments


class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return ({"input": torch.tensor([float(index)])} for index in range(5))


if __name__ == "__main__":
    arguments = TrainingArguments(
        tempfile.mkdtemp(), per_device_train_batch_size=4, dataloader_drop_last=True, max_steps=9
    )
    loader = Trainer(
        torch.nn.Linear(1, 1), arguments, train_dataset=Stream()
    ).get_train_dataloader()
    sizes = [len(batch["input"]) for batch in loader]
    assert sizes == [4], f"expected one batch of 4, got batches of {sizes}"
