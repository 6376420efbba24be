"""Pure computation: no HTTP, no SQL, no settings."""
