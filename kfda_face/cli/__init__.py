"""The `kfda` command: one thin file for each subcommand."""
