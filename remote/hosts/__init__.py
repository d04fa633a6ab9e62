"""Hosts: their settings and file, and what is found on one."""
