"""The statistics: from inputs and options to a frozen result."""
