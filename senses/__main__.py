from senses.cli import main

main()
