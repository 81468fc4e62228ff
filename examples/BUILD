exports_files(glob([
    "*.hlo",
    "*.py",
]))
