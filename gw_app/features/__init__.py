"""What a search finds, and the words for it."""
