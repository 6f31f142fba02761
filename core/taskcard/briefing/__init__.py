"""What the agent is told: instructions, turn context, reminders and notices."""
