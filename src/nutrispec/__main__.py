from nutrispec.cli import main

main()
