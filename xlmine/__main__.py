from xlmine.cli import main

main()
