"""Flow and mass cytometry files, FCS 2.0 to 3.2.

The reader is our own. FlowIO refuses or misreads odd integer widths, per-channel types, supplemental and empty
keywords and padded data, and takes several times the values' memory.
"""
