"""Read a file, find its header, parse its values, and write it back."""
