"""What every other part uses: arrays, notices, progress, threads, wording, safe writing."""
