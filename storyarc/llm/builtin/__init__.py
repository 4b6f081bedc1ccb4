"""Get a model (`store`) and serve it on this machine behind an OpenAI-compatible URL (`server`)."""
