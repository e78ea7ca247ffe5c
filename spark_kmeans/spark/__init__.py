"""Starting Spark, and moving small tables between it and the driver."""
