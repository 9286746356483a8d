"""What a page shows: the view, the state of each tab, the edits that change them, and their versions."""
