"""Any table: its columns, labels and filters, whichever check reads it."""
