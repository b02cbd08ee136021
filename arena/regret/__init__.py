"""Regrets stronger than the external one, computed exactly as a match streams."""
