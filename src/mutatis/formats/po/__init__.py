"""gettext catalogues and templates."""
