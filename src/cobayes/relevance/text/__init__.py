"""Text about subjects, streamed as hashed words."""
