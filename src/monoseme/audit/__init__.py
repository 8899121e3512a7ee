"""The command that makes the audit's shipped word table."""
