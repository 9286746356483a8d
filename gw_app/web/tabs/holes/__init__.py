"""The Holes tab."""
