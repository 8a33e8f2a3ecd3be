"""Adapters that mend tool arguments inside agent frameworks. Each module imports only its own framework."""
