"""The built-in comparators, and the names by which a tournament asks for them."""
