"""The queue. A row in the database is the truth, and a message to a worker only a hint."""
