"""What every part of the window uses: files, colours and safe text."""
