"""Search logs: `logs.plan` cuts the files into pieces of work, and `logs.read_piece` reads one."""
