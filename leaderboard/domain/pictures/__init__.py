"""Pictures of a board. matplotlib is imported when the first one is drawn."""
