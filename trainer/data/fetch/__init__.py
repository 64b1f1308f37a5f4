"""Downloads bars into a CSV file that a later download continues."""
