"""Jaeckel's Gaussian windows: from an array of rows to what one window sees."""
