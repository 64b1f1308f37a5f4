"""From a file or a DataFrame to one long table: reading, the calendar, the audit and fetching."""
