"""Two sets of rows, side by side."""
