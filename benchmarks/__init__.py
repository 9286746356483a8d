"""Timings beside the peers, in one run. `make benchmark` runs them."""
