from oneann.cli.main import as_process

raise SystemExit(as_process())
