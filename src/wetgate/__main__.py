from wetgate.cli import main

main()
