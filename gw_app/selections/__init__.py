"""Sets of rows as values, which combine, are saved as JSON, and are evaluated on any rows."""
