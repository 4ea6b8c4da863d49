"""What runs inside a cell, in the backend's own interpreter: Python 3.8 and later."""
