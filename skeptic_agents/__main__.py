from skeptic_agents.cli import main

main()
