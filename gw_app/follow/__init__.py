"""Jaeckel's strategies from one window: climb, trace, fine structure and stability."""
