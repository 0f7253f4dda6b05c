"""One file a check, and the working model that tells causes from symptoms."""
