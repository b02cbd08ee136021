"""The one loop that plays a match of any game, and the proxies through which a round calls each side."""
