"""Candidate spans and pairs, dependency paths and templates."""
