"""The labels: their classes, and the scale that they lie on."""
