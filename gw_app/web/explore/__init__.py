"""The Explore tab: a window that follows the mouse."""
