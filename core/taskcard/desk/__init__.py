"""Where chat adapters bring clicks, forms, commands and messages, and get a neutral answer."""
