"""The tables of results, shared by pages, exports, the paper kit and the archive."""
