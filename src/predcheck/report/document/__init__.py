"""From sections to a rendered report: Markdown, figures and templates."""
