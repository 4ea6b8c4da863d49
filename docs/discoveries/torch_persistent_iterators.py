"""With persistent workers, a loop inside another loop over one DataLoader ends the outer loop."""

from torch.utils.data import DataLoader

if __name__ == "__main__":
    loader = DataLoader(range(64), batch_size=4, num_workers=2, persistent_workers=True)
    steps = 0
    for _ in loader:
        steps += 1
        if steps == 2:
            list(loader)  # Such as a score on the training set.
    assert steps == 16, f"the outer loop ended after {steps} of 16 batches"
