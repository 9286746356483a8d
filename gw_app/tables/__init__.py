"""From files and data frames to the numbers that the estimator needs."""
