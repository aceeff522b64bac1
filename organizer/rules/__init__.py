"""What organizers can do, as plain functions. The pages are doors to these."""
