"""Stored work: data sets and feature logs."""
