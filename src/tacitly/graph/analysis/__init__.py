"""What each name may hold, across files, and so who calls whom and who shares what."""
