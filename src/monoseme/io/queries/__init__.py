"""Search logs. `pieces.plan` cuts the files into pieces of work, and `pieces.read_piece` reads one."""
