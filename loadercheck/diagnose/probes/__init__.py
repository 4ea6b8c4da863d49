"""What the checks observe of a user's job. This runs in the job's own process."""
