"""What finished figures share: settings, panels and the theme."""
