"""Every way in which a task gives teams secret gold or sealed texts, or has given them."""
