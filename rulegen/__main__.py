from rulegen.cli.main import main

main()
