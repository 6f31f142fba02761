"""Every transaction on the lists. Besides delivery, nothing else touches the store."""
