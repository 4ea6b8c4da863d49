"""What the checks in `reproducers/dataset` examine a user's dataset or loader with."""
