from hornbeam.cli.main import main

main()
