"""Attribute QA: for each document and attribute, the words that give its value."""
