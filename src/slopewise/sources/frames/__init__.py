"""Tables and columns that another library holds."""
