def rate(t):
    """One over the square root of the round."""
    return t**-0.5
