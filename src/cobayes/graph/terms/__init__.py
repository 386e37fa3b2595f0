"""Which spellings mean the same thing.

`spelling` reads bare, prefixed and full names. `literals` and `notations` read values, as XSD and
as people write them. `identity` merges equal values and aliases. From these, `respelling` gives a
fit's tables one spelling for each thing, and `coding` gives each thing a number.
"""
