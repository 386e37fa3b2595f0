"""What follows from coded statements, and what cannot be true together.

The `reasoner` applies `rules` and those of `owl` to `facts` through `joins`, and stops early if the
`forecast` passes a limit. `constraints` finds the statements that exclude each other. For `check`,
`faults` words the conflicts, and `unchecked` counts the axioms that no rule uses.
"""
