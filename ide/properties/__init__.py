"""The forms that edit what is selected."""
