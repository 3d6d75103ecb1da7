"""What every layer needs: errors, warnings, limits, progress and storage."""
