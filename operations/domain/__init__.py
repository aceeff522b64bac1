"""Health checks, metrics, alerts and backups."""
