"""Standings, statistics, tables, figures, error analysis, the paper kit and reference rows."""
