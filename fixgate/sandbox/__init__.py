"""Where a project's code runs: one protocol, a Docker backend and a local one."""
