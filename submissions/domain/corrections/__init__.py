"""Corrections of the gold or the profile, from staging to undo."""
