project: Shop
services:
  debugger:
    command: pdb app.py
    tty: true
    watch: {paths: ["*.py"]}
