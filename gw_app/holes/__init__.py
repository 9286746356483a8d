"""Smith's hole finder, with a verdict from rows that the search never saw."""
