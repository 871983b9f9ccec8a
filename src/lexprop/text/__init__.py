"""Tokenisation, and features of a corpus's words and trigrams."""
