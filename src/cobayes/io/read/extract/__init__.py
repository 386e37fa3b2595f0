"""Taking the votes out of a table whose layout is known."""
