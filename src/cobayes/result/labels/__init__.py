"""The result of labels or ratings on one scale: its tables, its summary and its model."""
