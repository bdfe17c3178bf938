"""What has happened, kept in SQLite."""
