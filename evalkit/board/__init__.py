"""A campaign as plain files: its rules, its runs, its ranking and its site."""
