"""Holds learners to their guarantees: within a match and then across repeats."""
