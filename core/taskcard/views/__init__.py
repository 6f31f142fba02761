"""What people see and do, on any platform."""
