"""The pages and exports of results."""
