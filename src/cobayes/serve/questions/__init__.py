"""Who is asked what, what they are shown, and which answers are taken."""
