"""Pure numerical routines."""
