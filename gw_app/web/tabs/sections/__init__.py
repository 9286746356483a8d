"""The Sections tab."""
