"""The model as SQL expressions, shared by fitting, scoring and the SQL export."""
