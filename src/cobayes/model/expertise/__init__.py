"""Who knows what, by the features of assessors and items."""
