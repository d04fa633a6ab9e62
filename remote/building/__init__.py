"""Compiling on a host: the program, and the libraries of ours that it needs."""
