"""The audit's work during a match: every declared bound is evaluated into the ``guarantees`` table."""
