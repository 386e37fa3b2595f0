"""The HTTP API. A route checks its input, calls the campaign and answers in JSON."""
