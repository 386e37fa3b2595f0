"""How far a crowd and each of its members can be believed, and what a sample adds."""
