"""What a click, form, command or message means."""
