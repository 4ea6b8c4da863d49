"""Under mp_prefetch, an exception with two arguments is replaced by a TypeError."""

import urllib.error

import grain


def read(index: int) -> int:
    # Its constructor takes a message and a content, and it pickles only the message.
    raise urllib.error.ContentTooShortError("train.rec is cut short", b"")


if __name__ == "__main__":
    dataset = grain.MapDataset.range(16).map(read).to_iter_dataset()
    try:
        list(dataset.mp_prefetch(grain.MultiprocessingOptions(num_workers=2)))
    except Exception as error:
        if "cut short" not in str(error):
            raise SystemExit(f"the caller got {error!r}") from None
