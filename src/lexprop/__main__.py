from lexprop.cli.main import main

main()
