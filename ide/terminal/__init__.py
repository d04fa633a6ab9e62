"""A terminal on a host: `screen` and `emulator` know no Qt, `view` shows them, `pane` joins them to a shell."""
