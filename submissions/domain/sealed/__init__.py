"""Runs of sealed phases, where a team sends its system and the site runs it."""
