"""What a report says, as plain data that every format draws. Start at `content`."""
