"""The rules of accounts and tokens."""
