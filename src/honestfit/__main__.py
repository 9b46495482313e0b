from honestfit.cli import run_process

run_process()
