"""General maths, which knows nothing of votes."""
