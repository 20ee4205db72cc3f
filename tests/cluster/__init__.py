"""Tests on a real standalone master, and what starts one."""
