from tacitly.cli import main

main()
