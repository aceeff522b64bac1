"""Runs in a track that has its own scorer."""
