"""The page that `tacitly report` writes."""
