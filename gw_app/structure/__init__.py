"""From single windows to the features of a whole data set: climbs, traces and the survey."""
