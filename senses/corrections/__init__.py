"""Users' corrections and pins, and applying them to rows."""
