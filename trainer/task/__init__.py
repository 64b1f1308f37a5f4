"""What is forecast, and when: plan, periods, origins; the history, and apart from it outcomes."""
