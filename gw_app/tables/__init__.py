"""Rows in memory or in blocks, the choice of columns, and recipes."""
