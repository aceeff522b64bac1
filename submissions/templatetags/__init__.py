"""Template tags about runs and systems."""
