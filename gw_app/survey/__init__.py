"""The unaided search for peaks, bars and sheets."""
