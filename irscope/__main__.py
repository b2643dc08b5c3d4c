from irscope.cli.main import main

main()
