"""From sources and users' files to versioned splits."""
