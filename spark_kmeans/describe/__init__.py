"""Say what the clusters are: totals, profiles, names, rules and drift."""
