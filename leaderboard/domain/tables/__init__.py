"""What each table holds. Pages, exports, the paper kit and the archive all use these."""
