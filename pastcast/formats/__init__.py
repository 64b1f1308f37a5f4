"""What is stored. Each folder has one module that reads and writes it, and a format number."""
