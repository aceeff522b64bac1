"""A track's own scorer: its gold, its image, its executions and its lines of the checklist."""
