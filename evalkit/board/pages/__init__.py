"""What the site's pages and the overview paper say of the standings. Nothing here reads a split or a run."""
