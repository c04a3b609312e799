from slopewise.cli import start

start()
