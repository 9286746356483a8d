"""What surrounds the tabs: header, log, exports and help."""
