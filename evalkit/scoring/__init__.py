"""From runs to results, comparisons and reports."""
