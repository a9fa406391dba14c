from fixgate.cli.main import main

main()
