"""The best points in hindsight for the convex games, each with a certificate."""
