"""Slices against projections: what a class's leading components hide."""
