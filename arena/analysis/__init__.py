"""The leaderboard and the Hannan check: DataFrames in, DataFrames out."""
