from cobayes.cli import main

main()
