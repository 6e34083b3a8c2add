"""From one file's text to its functions and the instructions that the analysis runs."""
