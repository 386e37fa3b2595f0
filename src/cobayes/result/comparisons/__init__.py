"""The result of comparisons: a `Leaderboard`, its tables and its answers."""
