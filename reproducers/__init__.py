"""What is asked: one file for each bug."""
