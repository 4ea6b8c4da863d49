"""The interpreters and packages that cells run in, built on first use and cached."""
