"""The bounded rows that stand for the table on the driver."""
