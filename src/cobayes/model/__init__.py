"""Inference on integer-coded arrays. Nothing here knows of files, frames or the terminal."""
