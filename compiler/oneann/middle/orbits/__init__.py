"""Exact orbits of points and cuts under affine maps: the lattice and its kernels."""
