"""Each name's rules for deciding."""
