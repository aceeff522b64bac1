"""The rules of a task's set-up, gold, teams, roles, agreements and downloads."""
