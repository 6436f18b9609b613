from mutatis.cli.main import main

main()
