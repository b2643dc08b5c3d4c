"""What --xla_dump_to writes."""
