"""Errors, progress, memory, threads, array types, and numbers in words."""
