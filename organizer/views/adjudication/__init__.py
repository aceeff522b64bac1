"""The pages on which a gold is made."""
