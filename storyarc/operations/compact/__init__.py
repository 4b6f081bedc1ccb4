"""Short replies for small models. Each expands to the full reply, so the engine's rules are the same."""
