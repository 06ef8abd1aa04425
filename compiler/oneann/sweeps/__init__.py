"""One question asked at every point of a grid of constants."""
