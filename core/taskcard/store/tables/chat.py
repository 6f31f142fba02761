"""What the hosted agent keeps."""
