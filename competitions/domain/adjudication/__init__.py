"""The rules of making a gold: listing disputes, deciding them, and building the result."""
