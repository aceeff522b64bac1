"""Making gold from annotators' work: their agreement, and their disputes. See docs/adjudication.md."""
