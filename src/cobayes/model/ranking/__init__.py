"""From comparisons to scores with intervals that hold."""
