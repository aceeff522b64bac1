"""A visit: systems travel to a hospital in a pack, run on its notes, and only a short report comes back."""
