exports_files(glob(["*.hlo"]))
