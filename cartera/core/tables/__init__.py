"""Reading files into typed columns, and describing them."""
