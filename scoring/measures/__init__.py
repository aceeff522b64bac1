"""The units by which measures count. `units.py` lists them."""
