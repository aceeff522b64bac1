"""The commands that run on the server's machine. They import Django only once they are called."""
