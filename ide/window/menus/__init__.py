"""The menu bar and the toolbar: one module to a menu."""
