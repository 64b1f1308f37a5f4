"""What the commands do, from a config or a stored run to a folder or a table."""
