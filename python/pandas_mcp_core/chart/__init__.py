"""Interactive charts: arguments become one plain description, and a self-contained page draws it."""
